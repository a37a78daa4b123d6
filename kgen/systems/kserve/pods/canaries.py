"""How KServe makes a predictor of an item of `spec.canary`."""

from __future__ import annotations

from typing import Any

from kgen.core.objects import Json, dig, entries, mapping

# A canary has a fixed size and one node, and its controller is not handed the list of URIs.
_NOT_INHERITED = frozenset(
    {"minReplicas", "maxReplicas", "scaleTarget", "scaleMetric", "autoScaling", "deploymentStrategy"}
    | {"workerSpec", "storageUris", "canaryTrafficPercent", "name"}
)
# In these an entry wins whatever its value. Elsewhere Go takes 0, false and what is empty for unset.
_MAPS = ("requests", "limits", "labels", "annotations", "nodeSelector", "parameters", "matchLabels", "overhead")


def over_stable(stable: Json, canary: Json) -> Json:
    """Maps merge, and a list replaces the stable predictor's."""
    merged: Json = _merge({key: value for key, value in stable.items() if key not in _NOT_INHERITED}, canary)
    return merged


def canary_replicas(spec: Json, index: int) -> int:
    """Its own minReplicas, or else its share of the stable predictor's, rounded up."""
    own, share = dig(spec, "canary", index, "predictor", "minReplicas"), dig(spec, "canary", index, "trafficPercent")
    stable = dig(spec, "predictor", "minReplicas")
    if type(own) is int:
        return own
    return max(-(-(stable if type(stable) is int else 1) * (share if type(share) is int else 0) // 100), 0)


def replicas_left(spec: Json, least: int) -> int:
    """The canaries' replicas come out of the stable predictor's minimum."""
    taken = sum(canary_replicas(spec, index) for index, each in entries(spec, "canary") if mapping(each, "predictor"))
    return max(least - taken, 1)


def _merge(theirs: Any, own: Any, field: str = "") -> Any:
    if not (isinstance(theirs, dict) and isinstance(own, dict)):
        return own or theirs
    if field in _MAPS:
        return theirs | own
    return theirs | {key: _merge(theirs[key], value, key) if key in theirs else value for key, value in own.items()}
