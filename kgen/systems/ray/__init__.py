"""KubeRay: Ray's clusters, and the jobs and services that run on them."""

from kgen.core.systems import Release, System
from kgen.core.versions import Version

GROUP = "ray.io"
_CRDS = tuple(f"ray-operator/config/crd/bases/{GROUP}_ray{plural}.yaml" for plural in ("clusters", "jobs", "services"))
_RELEASE = Release("KubeRay", Version(1, 6), "ray-project/kuberay", "v1.6.2", _CRDS)
SYSTEM = System("KubeRay", (GROUP,), lambda config: [_RELEASE])
