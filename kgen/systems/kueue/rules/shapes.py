"""The fields of Kueue's kinds, by API version, with the limits that their CRDs set."""

from __future__ import annotations

from functools import cache
from typing import Literal, NamedTuple

from kgen.systems.kubernetes.rules.labels import EFFECTS


class Shape(NamedTuple):
    kind: Literal["map", "list", "text", "name", "word", "kind", "integer", "any"]
    fields: dict[str, Shape] | None = None  # None in a map of any keys
    required: tuple[str, ...] = ()
    item: Shape | None = None
    least: int = 0
    most: int = 0  # items, keys or characters; 0 is no limit
    choices: tuple[str, ...] = ()
    takes_empty: bool = False  # beside its choices


KINDS = (
    *("ClusterQueue", "LocalQueue", "Cohort", "ResourceFlavor", "Topology", "AdmissionCheck"),
    *("ProvisioningRequestConfig", "WorkloadPriorityClass"),
)
ANY, TEXT, INTEGER, NAME = Shape("any"), Shape("text"), Shape("integer"), Shape("name", most=253)


def _map(*required: str, **fields: Shape | None) -> Shape:
    """A field that is None is not in this version."""
    return Shape("map", {key: shape for key, shape in fields.items() if shape}, required)


def _list(item: Shape, least: int = 0, most: int = 0) -> Shape:
    return Shape("list", item=item, least=least, most=most)


def _one_of(*choices: str) -> Shape:
    return Shape("text", choices=choices)


_QUOTA = _map("name", "nominalQuota", name=TEXT, nominalQuota=ANY, borrowingLimit=ANY, lendingLimit=ANY)
_FLAVOR = _map("name", "resources", name=NAME, resources=_list(_QUOTA, 1, 64))
_GROUP = _map("coveredResources", "flavors", coveredResources=_list(TEXT, 1, 64), flavors=_list(_FLAVOR, 1, 64))
_GROUPS, _WEIGHT, _STOP = _list(_GROUP, most=16), _map(weight=ANY), _one_of("None", "Hold", "HoldAndDrain")
_CONDITION = _map("key", "operator", key=TEXT, operator=TEXT, values=_list(ANY))
_MIGRATION = _map(
    "mode",
    mode=_one_of("TryPreferredFlavors", "RetainFirstAdmission"),
    constraints=_map(lastAcceptableFlavorName=NAME),
)
_TAINT = _map("key", "effect", key=TEXT, value=TEXT, effect=_one_of(*EFFECTS), timeAdded=ANY)
_TOLERATION = _map(key=TEXT, operator=TEXT, value=TEXT, effect=TEXT, tolerationSeconds=INTEGER)
_UPDATE = _map(
    "key",
    "valueFromProvisioningClassDetail",
    key=Shape("text", least=1),
    valueFromProvisioningClassDetail=Shape("text", least=1, most=32768),
)
_PROVISIONING = _map(
    "provisioningClassName",
    provisioningClassName=NAME,
    parameters=Shape("map", item=Shape("text", most=255), most=100),
    managedResources=_list(TEXT, most=100),
    retryStrategy=_map(backoffLimitCount=INTEGER, backoffBaseSeconds=INTEGER, backoffMaxSeconds=INTEGER),
    podSetUpdates=_map(nodeSelector=_list(_UPDATE, most=8)),
    podSetMergePolicy=_one_of("IdenticalPodTemplates", "IdenticalWorkloadSchedulingRequirements"),
)


def _cluster_queue(is_old: bool, is_oldest: bool) -> Shape:
    def policy(*choices: str) -> Shape:
        """On its way to a webhook of v1beta2 and back, an object of v1beta1 loses an empty one."""
        return Shape("text", choices=choices, takes_empty=is_old and not is_oldest)

    stop = () if is_oldest else ("MayStopSearch",)
    check = _map(
        "name", name=Shape("text", least=0 if is_old else 1, most=316), onFlavors=_list(NAME, most=0 if is_old else 64)
    )
    checks = (
        _map(admissionChecks=_list(check)) if is_old else _map("admissionChecks", admissionChecks=_list(check, 1, 64))
    )
    modes = TEXT if is_old else _one_of("UsageBasedAdmissionFairSharing", "NoAdmissionFairSharing")
    return _map(
        cohort=NAME if is_old else None,
        cohortName=None if is_old else NAME,
        admissionChecks=_list(TEXT) if is_old else None,
        admissionChecksStrategy=checks,
        admissionScope=_map("admissionMode", admissionMode=modes),
        concurrentAdmissionPolicy=None if is_old else _map("migration", migration=_MIGRATION),
        fairSharing=_WEIGHT,
        flavorFungibility=_map(
            whenCanBorrow=policy(*stop, "TryNextFlavor", *(["Borrow"] if is_old else [])),
            whenCanPreempt=policy(*stop, "TryNextFlavor", *(["Preempt"] if is_old else [])),
            preference=None if is_oldest else _one_of("BorrowingOverPreemption", "PreemptionOverBorrowing"),
        ),
        namespaceSelector=_map(matchLabels=Shape("map"), matchExpressions=_list(_CONDITION)),
        preemption=_map(
            reclaimWithinCohort=policy("Never", "LowerPriority", "Any"),
            borrowWithinCohort=_map(policy=policy("Never", "LowerPriority"), maxPriorityThreshold=INTEGER),
            withinClusterQueue=policy("Never", "LowerPriority", "LowerOrNewerEqualPriority"),
        ),
        queueingStrategy=policy("StrictFIFO", "BestEffortFIFO"),
        resourceGroups=_GROUPS,
        stopPolicy=_STOP,
    )


@cache
def shapes(api: str, is_oldest: bool = False) -> dict[str, Shape]:
    """By kind. `is_oldest` is for Kueue 0.14, whose v1beta1 has less than later releases'."""
    is_old = api == "v1beta1"
    parameters = _map("apiGroup", "kind", "name", apiGroup=NAME, kind=Shape("kind"), name=Shape("word", most=63))
    specs = {
        "ClusterQueue": _cluster_queue(is_old, is_oldest),
        "LocalQueue": _map(clusterQueue=NAME, stopPolicy=_STOP, fairSharing=_WEIGHT),
        "Cohort": _map(parentName=NAME, resourceGroups=_GROUPS, fairSharing=_WEIGHT),
        "ResourceFlavor": _map(
            nodeLabels=Shape("map", most=8),
            nodeTaints=_list(_TAINT, most=8),
            tolerations=_list(_TOLERATION, most=8),
            topologyName=NAME,
        ),
        "Topology": _map("levels", levels=_list(_map("nodeLabel", nodeLabel=TEXT), 1, 16)),
        "AdmissionCheck": _map(
            "controllerName",
            controllerName=TEXT if is_old else Shape("text", least=1, most=253),
            parameters=parameters,
            retryDelayMinutes=INTEGER if is_old else None,
        ),
        "ProvisioningRequestConfig": _PROVISIONING,
    }
    top = dict.fromkeys(("apiVersion", "kind", "metadata"), ANY)
    description = TEXT if is_old else Shape("text", most=2048)
    kinds = {kind: _map(spec=spec, status=ANY, **top) for kind, spec in specs.items()}
    return kinds | {"WorkloadPriorityClass": _map("value", value=INTEGER, description=description, **top)}
