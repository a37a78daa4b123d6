"""What LeaderWorkerSet's CRD and webhook refuse, and Kueue's webhook for it."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Problem, error, warning
from kgen.core.objects import Object, dig, mapping, text
from kgen.core.state import DesiredState
from kgen.core.workloads import count_at
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import Fault, shown
from kgen.engine.operators import TEMPLATE, name_problems, spec_problems, too_low
from kgen.engine.shapes import REQUIRED, alike, choices
from kgen.systems.kueue.installation import Installation
from kgen.systems.lws import GROUP
from kgen.systems.lws.kinds import INTEGRATION, REPLICAS, ROLLOUT, SIZE, TEMPLATES, rollout_count

_SUBGROUPS = (*TEMPLATES, "subGroupPolicy")
_EXCLUSIVE = ("metadata", "annotations", "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology")
_LONGEST_SET = 52  # a StatefulSet's name and a hash must fit in a label
_MOST_PODS, _MOST_QUEUED = 2**31 - 1, 1_000_000
SPEC = {
    REQUIRED: ("leaderWorkerTemplate",),
    "replicas": int,
    "startupPolicy": choices("LeaderCreated", "LeaderReady"),
    "networkConfig": {"subdomainPolicy": choices("Shared", "UniquePerReplica")},
    "rolloutStrategy": {
        "type": choices("RollingUpdate"),
        "rollingUpdateConfiguration": {"partition": int, **alike(object, "maxUnavailable maxSurge")},
    },
    "leaderWorkerTemplate": {
        REQUIRED: ("workerTemplate",),
        **alike(TEMPLATE, "leaderTemplate workerTemplate"),
        "size": int,
        "restartPolicy": choices("RecreateGroupOnPodRestart", "RecreateGroupAfterStart", "None", "Default"),
        "subGroupPolicy": {
            REQUIRED: ("subGroupSize",),
            "subGroupSize": int,
            "subGroupPolicyType": choices("LeaderWorker", "LeaderExcluded"),
        },
        "volumeClaimTemplates": [dict],
        "persistentVolumeClaimRetentionPolicy": alike(choices("Retain", "Delete"), "whenDeleted whenScaled"),
    },
}


@for_objects(GROUP, "LeaderWorkerSet")
def webhook(obj: Object, state: DesiredState) -> Iterator[Problem]:
    size, replicas = count_at(obj, SIZE), count_at(obj, REPLICAS)
    suffix = f"-{max(replicas - 1, 0)}" if size > 1 else ""  # each group's workers have a StatefulSet
    yield from name_problems(obj, _LONGEST_SET - len(suffix))
    yield from spec_problems(obj, SPEC, "lws/invalid-spec")
    faults = [*too_low(obj, REPLICAS), *too_low(obj, SIZE, 1), *_rollout(obj, replicas), *_subgroups(obj, size)]
    if size * replicas > _MOST_PODS:
        faults.append((REPLICAS, f"this makes {size * replicas:,} pods", "lower replicas or size"))
    for path, message, help in faults:
        yield error("lws/invalid-spec", obj.at(*path), message, help)


@for_objects(GROUP, "LeaderWorkerSet")
def queueing(obj: Object, state: DesiredState) -> Iterator[Problem]:
    if INTEGRATION not in state.derived(Installation).frameworks:
        return
    if count_at(obj, REPLICAS) > _MOST_QUEUED:
        message = f"Kueue refuses a LeaderWorkerSet of more than {_MOST_QUEUED:,} replicas"
        yield error("kueue/invalid-workload", obj.at(*REPLICAS), message, "lower replicas")
    is_queued, surge = text(obj.body, "metadata", "labels", names.QUEUE_LABEL), rollout_count(obj, "maxSurge")
    if is_queued and surge and text(obj.body, *ROLLOUT, "maxSurge"):
        message = "Kueue reads a percentage here as 0, so it never admits the extra groups of a rollout"
        yield warning("lws/surge-not-queued", obj.at(*ROLLOUT, "maxSurge"), message, f"write {surge}")


def _rollout(obj: Object, replicas: int) -> Iterator[Fault]:
    yield from too_low(obj, (*ROLLOUT, "partition"))
    counts = {field: rollout_count(obj, field) for field in ("maxUnavailable", "maxSurge")}
    for field in (field for field, count in counts.items() if count is None):
        message = f"{field} is {shown(dig(obj.body, *ROLLOUT, field))}"
        yield (*ROLLOUT, field), message, "write a whole number from 0, unquoted, or a percentage up to 100%"
    if replicas and set(counts.values()) == {0}:
        message = "maxUnavailable and maxSurge both come to 0 groups, so no rollout could start"
        yield (*ROLLOUT, "maxUnavailable"), message, "set one of them to 1"


def _subgroups(obj: Object, size: int) -> Iterator[Fault]:
    at = (*_SUBGROUPS, "subGroupSize")
    if dig(obj.body, *_SUBGROUPS) is None and _EXCLUSIVE[-1] in mapping(obj.body, *_EXCLUSIVE[:-1]):
        yield _EXCLUSIVE, "this annotation places subgroups, and there are none", "add subGroupPolicy.subGroupSize"
    yield from too_low(obj, at, 1)
    if not (each := count_at(obj, at, 0)) or not size:
        return
    if each > size:
        yield at, f"a subgroup has {each} pods, and the whole group {size}", "lower it, or raise size"
    elif (size - 1) % each and text(obj.body, *_SUBGROUPS, "subGroupPolicyType") == "LeaderExcluded":
        yield at, f"{size - 1} workers cannot form subgroups of {each}", f"write a divisor of {size - 1}"
    elif (size - 1) % each and size % each:
        yield at, f"{size} pods cannot form subgroups of {each}", f"write a divisor of {size} or of {size - 1}"
