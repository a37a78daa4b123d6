"""Trainer's kinds, and a TrainJob's pods."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.kinds import Frozen, Kind
from kgen.core.objects import Json, Object, dig, entries, text
from kgen.core.state import DesiredState
from kgen.core.workloads import Workload, unknown_workload
from kgen.systems.jobset.kinds import FROZEN_BY_CRD, ReplicatedPod, is_suspended, replicated_pods, takes_turns
from kgen.systems.trainer import GROUP
from kgen.systems.trainer.jobset import SPELLINGS, JobSet
from kgen.systems.trainer.runtimes import (
    CLUSTER_RUNTIME,
    REFERENCE,
    RUNTIME,
    is_shipped,
    policy_of,
    runtime_kind,
    runtime_of,
)

_INTEGRATIONS = (f"{GROUP}/trainjob",)
# By policy, the volumes that Trainer adds.
_VOLUMES = {"mpi": ("mpi-ssh-auth", "mpi-hostfile"), "flux": ("flux-install", "flux-curve", "spack-install")}


class ShippedPod(ReplicatedPod):
    def is_judged_elsewhere(self, *path: str | int) -> bool:
        return path[-1] == "image"


def _workloads(job: Object, state: DesiredState) -> Iterator[Workload]:
    if not (runtime := runtime_of(job, state)):
        why = f"its {runtime_kind(job)} {text(job.body, *REFERENCE, 'name')} is not given"
        workload = unknown_workload(job, why, "check the runtime together with it, or list it under `manifests`")
        workload.integrations = _INTEGRATIONS
        yield workload
        return
    added = [name for policy in policy_of(runtime) for name in _VOLUMES.get(policy, ())]
    if is_shipped(runtime) and runtime.name.startswith("torchtune-"):
        added.append("initializer")
    made = JobSet(job, runtime)
    pods = replicated_pods(made, ShippedPod if is_shipped(runtime) else ReplicatedPod)
    for pod in pods:
        pod.added_volumes = (*(pod.added_volumes or ()), *added)
    workload = Workload(job, pods, _INTEGRATIONS)
    workload.in_turns = takes_turns(made)
    yield workload


def _without_times(body: Json, api_version: str) -> Json:
    """The webhook stamps each patch, and Kueue keeps one of its own among them."""
    if dig(body, "spec", "runtimePatches") is None:
        return body
    own = (
        each for _, each in entries(body, "spec", "runtimePatches") if each.get("manager") != "kueue.x-k8s.io/manager"
    )
    kept = [{key: value for key, value in each.items() if key != "time"} for each in own]
    return body | {"spec": body["spec"] | {"runtimePatches": kept}}


_RUNTIME = Kind(frozen=(Frozen(tuple(f"spec.template.spec.{field}" for field in FROZEN_BY_CRD), optional=True),))
_FIXED_IN_PATCH = (
    "serviceAccountName",
    "volumes",
    "initContainers",
    "containers",
    "imagePullSecrets",
    "securityContext",
)
_PATCHED_POD = "spec.runtimePatches[*].trainingRuntimeSpec.template.spec.replicatedJobs[*].template.spec.template.spec"

KINDS = {
    (GROUP, "TrainJob"): Kind(
        _workloads,
        frozen=(
            Frozen(("spec.runtimeRef", "spec.managedBy")),
            Frozen(("spec.trainer", "spec.initializer", "spec.activeDeadlineSeconds"), optional=True),
            Frozen(tuple(f"{_PATCHED_POD}.{field}" for field in _FIXED_IN_PATCH), optional=True),
            Frozen(tuple(f"spec.{each}" for each in SPELLINGS), unless=is_suspended),
        ),
        canonical=_without_times,
    ),
    (GROUP, CLUSTER_RUNTIME): _RUNTIME,
    (GROUP, RUNTIME): _RUNTIME,
}
