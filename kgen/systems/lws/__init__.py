"""LeaderWorkerSet: replicas that are each a group of pods, as for a model that spans nodes."""

from kgen.core.systems import Release, System
from kgen.core.versions import Version

GROUP = "leaderworkerset.x-k8s.io"
_CRDS = (f"config/crd/bases/{GROUP}_leaderworkersets.yaml",)
_RELEASE = Release("LeaderWorkerSet", Version(0, 9), "kubernetes-sigs/lws", "v0.9.0", _CRDS)
SYSTEM = System("LeaderWorkerSet", (GROUP,), lambda config: [_RELEASE])
