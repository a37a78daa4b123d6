"""The fields of an Experiment and their types. Its CRD has no schema, so only Katib's webhook would say."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from kgen.core.findings import KeyPath, Problem, error, warning
from kgen.core.objects import Object
from kgen.core.words import nearest, suggest
from kgen.engine.check.wording import as_key, shown
from kgen.systems.katib.rules.kinds import CONTAINER

_ANY_KEY = "*"
_PAIRS = [{"name": str, "value": str}]
_ALGORITHM = {"algorithmName": str, "algorithmSettings": _PAIRS}
_SPACE = {"min": str, "max": str, "step": str, "list": [str], "distribution": str}
_PARAMETERS = [{"name": str, "parameterType": str, "feasibleSpace": _SPACE}]
# A map is a struct, a list is a list of its one item, and `dict` is a map that is not looked into.
_SPEC = {
    "objective": {
        "type": str,
        "goal": float,
        "objectiveMetricName": str,
        "additionalMetricNames": [str],
        "metricStrategies": _PAIRS,
    },
    "algorithm": _ALGORITHM,
    "earlyStopping": _ALGORITHM,
    "parameters": _PARAMETERS,
    "maxTrialCount": int,
    "parallelTrialCount": int,
    "maxFailedTrialCount": int,
    "resumePolicy": str,
    "nasConfig": {
        "graphConfig": {"numLayers": int, "inputSizes": [int], "outputSizes": [int]},
        "operations": [{"operationType": str, "parameters": _PARAMETERS}],
    },
    "metricsCollectorSpec": {
        "collector": {"kind": str, "customCollector": CONTAINER | {"command": [str], "args": [str]}},
        "source": {
            "httpGet": dict,
            "fileSystemPath": {"path": str, "kind": str, "format": str},
            "filter": {"metricsFormat": [str]},
        },
    },
    "trialTemplate": {
        "retain": bool,
        "trialSpec": dict,
        "configMap": {"configMapName": str, "configMapNamespace": str, "templatePath": str},
        "trialParameters": [{"name": str, "description": str, "reference": str}],
        "primaryPodLabels": {_ANY_KEY: str},
        "primaryContainerName": str,
        "successCondition": str,
        "failureCondition": str,
    },
}
_NOUNS = {str: "text", int: "a whole number", float: "a number", bool: "true or false", dict: "a map", list: "a list"}


class Misfit(NamedTuple):
    path: KeyPath
    unknown: bool  # otherwise its type is wrong
    message: str
    help: str


def check(obj: Object) -> Iterator[Problem]:
    for path, unknown, message, help in misfits(obj.body.get("spec"), _SPEC, ("spec",)):
        if unknown:
            yield warning("katib/unknown-field", as_key(obj.at(*path)), f"{message}, and Katib drops it", help)
        else:
            yield error("katib/wrong-type", obj.at(*path), message, help)


def misfits(value: Any, shape: Any, path: KeyPath = ()) -> Iterator[Misfit]:
    if value is None:
        return
    wanted = shape if isinstance(shape, type) else type(shape)
    if not _is(value, wanted):
        name = next(part for part in reversed(path) if isinstance(part, str))
        help = "put it in quotes" if wanted is str and not isinstance(value, dict | list) else f"write {_NOUNS[wanted]}"
        yield Misfit(path, False, f"{name} takes {_NOUNS[wanted]}, not {shown(value)}", help)
    elif isinstance(shape, list):
        for index, item in enumerate(value):
            yield from misfits(item, shape[0], (*path, index))
    elif isinstance(shape, dict):
        for key, item in value.items():
            if key in shape or _ANY_KEY in shape:
                yield from misfits(item, shape.get(key) or shape[_ANY_KEY], (*path, key))
            else:
                help = suggest(str(key), shape) if nearest(str(key), shape) else "move it, or remove it"
                yield Misfit((*path, key), True, f"there is no field {key} here", help)


def _is(value: Any, wanted: type) -> bool:
    if wanted is int:
        return type(value) in (int, float) and -(2**31) <= value < 2**31 and value == int(value)
    return type(value) in (int, float) if wanted is float else isinstance(value, wanted)
