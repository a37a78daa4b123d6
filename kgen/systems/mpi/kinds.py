"""MPIJob, and its pods."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.kinds import Kind
from kgen.core.objects import Object, dig
from kgen.core.state import DesiredState
from kgen.core.workloads import Workload
from kgen.systems.mpi import GROUP
from kgen.systems.training_operator.kinds import Framework, replica_pods

MPI = Framework("mpiReplicaSpecs", "", ("Launcher", "Worker"))


def is_v1(obj: Object) -> bool:
    """Whether it is the Training Operator's, which Kueue does not see."""
    return obj.api_version == f"{GROUP}/v1"


def _workloads(obj: Object, state: DesiredState) -> Iterator[Workload]:
    pods = [pod for pod in replica_pods(obj, MPI, () if is_v1(obj) else None) if pod.name in MPI.roles]
    for pod in pods:
        is_launcher = pod.name == "Launcher"
        if is_v1(obj):
            pod.job_role = "master" if is_launcher else ""
            pod.added_volumes = ("mpi-job-config", "mpi-job-kubectl") if is_launcher else ("mpi-job-config",)
        else:
            pod.job_role = pod.name.lower()
            pod.added_volumes = ("ssh-auth", "mpi-job-config") if is_launcher else ("ssh-auth",)
        if not is_launcher and dig(obj.body, "spec", MPI.field, pod.name, "replicas") is None:
            pod.count, pod.fewest, pod.charged_count = 0, 0, 1
    yield Workload(obj, pods, (f"{GROUP}/mpijob",))


KINDS = {(GROUP, "MPIJob"): Kind(_workloads)}
