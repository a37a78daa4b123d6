"""The fields of an Experiment and their types. Its CRD has no schema, so only Katib's webhook would say."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem
from kgen.core.objects import Object
from kgen.engine.shapes import ANY_KEY, misfits
from kgen.engine.shapes.pods import CONTAINER

_PAIRS = [{"name": str, "value": str}]
_ALGORITHM = {"algorithmName": str, "algorithmSettings": _PAIRS}
_SPACE = {"min": str, "max": str, "step": str, "list": [str], "distribution": str}
_PARAMETERS = [{"name": str, "parameterType": str, "feasibleSpace": _SPACE}]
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
        "primaryPodLabels": {ANY_KEY: str},
        "primaryContainerName": str,
        "successCondition": str,
        "failureCondition": str,
    },
}


def check(obj: Object) -> Iterator[Problem]:
    for misfit in misfits(obj.body.get("spec"), _SPEC, ("spec",)):
        if misfit.fault == "unknown":
            problem = misfit.error("katib/unknown-field", obj.at)
            yield problem._replace(severity="warning", message=f"{problem.message}, and Katib drops it")
        else:
            yield misfit.error("katib/wrong-type", obj.at)
