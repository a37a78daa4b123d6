"""Kubeflow's Training Operator: a kind of job for each framework, with a pod template for each role."""

from __future__ import annotations

from kgen.core.systems import Release, System
from kgen.core.versions import Version

GROUP = "kubeflow.org"

_CRDS = tuple(
    f"manifests/base/crds/{GROUP}_{name}jobs.yaml" for name in ("pytorch", "tf", "xgboost", "paddle", "jax", "mpi")
)
_RELEASE = Release("Training Operator", Version(1, 9), "kubeflow/trainer", "v1.9.3", _CRDS)
_KINDS = ("PyTorchJob", "TFJob", "XGBoostJob", "PaddleJob", "JAXJob")
SYSTEM = System(_RELEASE.title, (GROUP,), lambda config: (_RELEASE,), kinds=_KINDS)
