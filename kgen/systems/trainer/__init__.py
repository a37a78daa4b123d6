"""Kubeflow Trainer: a TrainJob fills in a runtime, which makes a JobSet."""

from __future__ import annotations

from kgen.core.systems import Release, System
from kgen.core.versions import Version

GROUP = "trainer.kubeflow.org"

_CRDS = tuple(
    f"manifests/base/crds/{GROUP}_{name}s.yaml" for name in ("trainjob", "trainingruntime", "clustertrainingruntime")
)
_RELEASE = Release("Kubeflow Trainer", Version(2, 2), "kubeflow/trainer", "v2.2.1", _CRDS)
SYSTEM = System(_RELEASE.title, (GROUP,), lambda config: (_RELEASE,))
