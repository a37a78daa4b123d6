"""The Training Operator's kinds, and their pods."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple, cast

from kgen.core.kinds import Frozen, Kind
from kgen.core.objects import Json, Object, dig, mapping
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod, Workload, count_at, pod_set
from kgen.systems.training_operator import GROUP

LABELS = "training.kubeflow.org/"


class Framework(NamedTuple):
    field: str  # of `spec`, with a replica spec for each role
    container: str  # that every pod must have
    roles: tuple[str, ...]  # in Kueue's order
    restart_policy: str = "Never"


FRAMEWORKS = {
    "PyTorchJob": Framework("pytorchReplicaSpecs", "pytorch", ("Master", "Worker"), "OnFailure"),
    "TFJob": Framework("tfReplicaSpecs", "tensorflow", ("Chief", "Master", "PS", "Worker", "Evaluator")),
    "XGBoostJob": Framework("xgbReplicaSpecs", "xgboost", ("Master", "Worker")),
    "PaddleJob": Framework("paddleReplicaSpecs", "paddle", ("Master", "Worker"), "OnFailure"),
    "JAXJob": Framework("jaxReplicaSpecs", "jax", ("Worker",)),
}


class ReplicaPod(Pod):
    """The pods of one role, which is their name."""

    job_role = ""  # the label of that name; of several workers, only the first is a master

    @property
    def added_labels(self) -> Json:
        own = {"job-name": self.workload.obj.name, "replica-type": self.name.lower(), "job-role": self.job_role}
        return {LABELS + key: value for key, value in own.items() if value}


def replica_pods(obj: Object, framework: Framework, handed_down: Collection[str] | None = None) -> Iterator[ReplicaPod]:
    """The known roles first. Kueue charges for no other, nor for another spelling of one."""
    specs = mapping(obj.body, "spec", framework.field)
    for role in dict.fromkeys((*framework.roles, *specs)):
        if not isinstance(specs.get(role), dict):
            continue
        path = ("spec", framework.field, role)
        counted = (*path, "replicas")
        count = count_at(obj, counted)
        pod = pod_set(obj, (*path, "template"), role, count, counted, handed_down=handed_down, of=ReplicaPod)
        pod.charged_count = None if role in framework.roles else 0
        policy = dig(specs, role, "restartPolicy") or framework.restart_policy
        pod.spec = pod.template["spec"] = pod.spec | {"restartPolicy": "Never" if policy == "ExitCode" else policy}
        yield cast(ReplicaPod, pod)


def _workloads(obj: Object, state: DesiredState) -> Iterator[Workload]:
    pods = list(replica_pods(obj, FRAMEWORKS[obj.kind]))
    leaders = ("master",) if obj.kind in ("XGBoostJob", "PaddleJob") else ("chief", "master", "worker")
    if leader := next((pod for role in leaders for pod in pods if pod.name.lower() == role), None):
        leader.job_role = "master"
    for pod in pods:
        pod.spec.pop("resources", None)  # these CRDs are older than that field, and drop it
    yield Workload(obj, pods, (f"{GROUP}/{obj.kind.lower()}",))


_FROZEN = (Frozen(("spec.runPolicy.managedBy",)), Frozen(("spec.runPolicy.schedulingPolicy.queue",), optional=True))
KINDS = {(GROUP, kind): Kind(_workloads, frozen=_FROZEN) for kind in FRAMEWORKS}
