"""MPIJob: a launcher and its workers. v2beta1 is the MPI Operator's, and v1 the Training Operator's."""

from __future__ import annotations

from kgen.core.systems import Release, System
from kgen.core.versions import Version

GROUP = "kubeflow.org"

_CRDS = (f"manifests/base/{GROUP}_mpijobs.yaml",)
_RELEASE = Release("MPI Operator", Version(0, 8), "kubeflow/mpi-operator", "v0.8.0", _CRDS)
SYSTEM = System(_RELEASE.title, (GROUP,), lambda config: (_RELEASE,), kinds=("MPIJob",))
