"""JobSet: several Jobs that run as one."""

from __future__ import annotations

from kgen.core.systems import Release, System
from kgen.core.versions import Version

GROUP = "jobset.x-k8s.io"

_CRDS = (f"config/components/crd/bases/{GROUP}_jobsets.yaml",)
_RELEASE = Release("JobSet", Version(0, 12), "kubernetes-sigs/jobset", "v0.12.0", _CRDS)
SYSTEM = System(_RELEASE.title, (GROUP,), lambda config: (_RELEASE,))
