"""The fields of Kueue's kinds, by API version, with the limits that their CRDs set."""

from __future__ import annotations

from functools import cache, lru_cache

from kgen.core import names
from kgen.engine.check.wording import shown
from kgen.engine.shapes import ANY_KEY, REQUIRED, Limited, Shape, alike, choices
from kgen.systems.kubernetes.rules.labels import EFFECTS

KINDS = (
    *("ClusterQueue", "LocalQueue", "Cohort", "ResourceFlavor", "Topology", "AdmissionCheck"),
    *("ProvisioningRequestConfig", "WorkloadPriorityClass"),
)


def _map(*required: str, **fields: Shape) -> Shape:
    """A field that is None is not in this version."""
    return {key: shape for key, shape in fields.items() if shape} | {REQUIRED: required}


def _list(item: Shape, least: int = 0, most: int = 0) -> Shape:
    return Limited([item], least, most)


@lru_cache(maxsize=4096)
def _name(value: str) -> tuple[str, str] | None:
    help = f"use lower-case letters, digits, - and ., such as {names.as_dns_label(value)}"
    return None if names.is_subdomain(value) else (f"{shown(value)} is not a valid name", help)


def _word(value: str) -> tuple[str, str] | None:
    help = f"use lower-case letters, digits and -, such as {names.as_dns_label(value)}"
    return None if names.is_dns_label(value) else (f"{shown(value)} is not a valid name here", help)


def _kind(value: str) -> tuple[str, str] | None:
    fault = f"{shown(value)} is not the name of a kind", "write one such as ProvisioningRequestConfig"
    return None if value[:1].isalpha() and names.is_dns_label(value.lower()) else fault


NAME = Limited(str, most=253, test=_name)
_QUOTA = _map("name", "nominalQuota", name=str, nominalQuota=object, borrowingLimit=object, lendingLimit=object)
_FLAVOR = _map("name", "resources", name=NAME, resources=_list(_QUOTA, 1, 64))
_GROUP = _map("coveredResources", "flavors", coveredResources=_list(str, 1, 64), flavors=_list(_FLAVOR, 1, 64))
_GROUPS, _WEIGHT, _STOP = _list(_GROUP, most=16), _map(weight=object), choices("None", "Hold", "HoldAndDrain")
_CONDITION = _map("key", "operator", key=str, operator=str, values=list)
_MODE = choices("TryPreferredFlavors", "RetainFirstAdmission")
_MIGRATION = _map("mode", mode=_MODE, constraints=_map(lastAcceptableFlavorName=NAME))
_TAINT = _map("key", "effect", key=str, value=str, effect=choices(*EFFECTS), timeAdded=object)
_TOLERATION = _map(key=str, operator=str, value=str, effect=str, tolerationSeconds=int)
_DETAIL = "valueFromProvisioningClassDetail"
_UPDATE = _map("key", _DETAIL, key=Limited(str, 1), **{_DETAIL: Limited(str, 1, 32768)})
_PROVISIONING = _map(
    "provisioningClassName",
    provisioningClassName=NAME,
    parameters=Limited({ANY_KEY: Limited(str, most=255)}, most=100),
    managedResources=_list(str, most=100),
    retryStrategy=_map(backoffLimitCount=int, backoffBaseSeconds=int, backoffMaxSeconds=int),
    podSetUpdates=_map(nodeSelector=_list(_UPDATE, most=8)),
    podSetMergePolicy=choices("IdenticalPodTemplates", "IdenticalWorkloadSchedulingRequirements"),
)


def _cluster_queue(is_old: bool, is_oldest: bool) -> Shape:
    def policy(*words: str) -> Shape:
        """On its way to a webhook of v1beta2 and back, an object of v1beta1 loses an empty one."""
        return choices(*words, "") if is_old and not is_oldest else choices(*words)

    stop = () if is_oldest else ("MayStopSearch",)
    check = _map("name", name=Limited(str, 0 if is_old else 1, 316), onFlavors=_list(NAME, most=0 if is_old else 64))
    checks = _map(admissionChecks=[check]) if is_old else _map("admissionChecks", admissionChecks=_list(check, 1, 64))
    modes = str if is_old else choices("UsageBasedAdmissionFairSharing", "NoAdmissionFairSharing")
    return _map(
        cohort=NAME if is_old else None,
        cohortName=None if is_old else NAME,
        admissionChecks=[str] if is_old else None,
        admissionChecksStrategy=checks,
        admissionScope=_map("admissionMode", admissionMode=modes),
        concurrentAdmissionPolicy=None if is_old else _map("migration", migration=_MIGRATION),
        fairSharing=_WEIGHT,
        flavorFungibility=_map(
            whenCanBorrow=policy(*stop, "TryNextFlavor", *(["Borrow"] if is_old else [])),
            whenCanPreempt=policy(*stop, "TryNextFlavor", *(["Preempt"] if is_old else [])),
            preference=None if is_oldest else choices("BorrowingOverPreemption", "PreemptionOverBorrowing"),
        ),
        namespaceSelector=_map(matchLabels=dict, matchExpressions=[_CONDITION]),
        preemption=_map(
            reclaimWithinCohort=policy("Never", "LowerPriority", "Any"),
            borrowWithinCohort=_map(policy=policy("Never", "LowerPriority"), maxPriorityThreshold=int),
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
    parameters = _map(
        "apiGroup", "kind", "name", apiGroup=NAME, kind=Limited(str, test=_kind), name=Limited(str, 0, 63, _word)
    )
    specs = {
        "ClusterQueue": _cluster_queue(is_old, is_oldest),
        "LocalQueue": _map(clusterQueue=NAME, stopPolicy=_STOP, fairSharing=_WEIGHT),
        "Cohort": _map(parentName=NAME, resourceGroups=_GROUPS, fairSharing=_WEIGHT),
        "ResourceFlavor": _map(
            nodeLabels=Limited(dict, most=8),
            nodeTaints=_list(_TAINT, most=8),
            tolerations=_list(_TOLERATION, most=8),
            topologyName=NAME,
        ),
        "Topology": _map("levels", levels=_list(_map("nodeLabel", nodeLabel=str), 1, 16)),
        "AdmissionCheck": _map(
            "controllerName",
            controllerName=str if is_old else Limited(str, least=1, most=253),
            parameters=parameters,
            retryDelayMinutes=int if is_old else None,
        ),
        "ProvisioningRequestConfig": _PROVISIONING,
    }
    top = alike(object, "apiVersion kind metadata")
    description = str if is_old else Limited(str, most=2048)
    kinds = {kind: _map(spec=spec, status=object, **top) for kind, spec in specs.items()}
    return kinds | {"WorkloadPriorityClass": _map("value", value=int, description=description, **top)}
