"""The fields of a PipelineVersion, as KFP's protos have them. Every supported release has those without `Since`."""

from __future__ import annotations

from datetime import timedelta
from functools import partial
from typing import Any

from kgen.core.versions import Version
from kgen.engine.shapes import ANY_KEY, ONE_OF, Since, alike, choices
from kgen.systems.kfp.graph import TYPES

_texts = partial(alike, str)


def _one_of(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {ONE_OF: tuple(fields)}


def _since(minor: int, shape: Any) -> Since:
    return Since(Version(2, minor), shape)


_LABELS = {ANY_KEY: str}
_OLD_VALUE = _one_of({"intValue": int, "doubleValue": float, "stringValue": str})
_VALUE = _one_of({"constantValue": _OLD_VALUE, "runtimeParameter": str, "constant": object})
_PROPERTIES = {"properties": {ANY_KEY: _VALUE}, "customProperties": {ANY_KEY: _VALUE}, "metadata": dict}
_ARTIFACT_TYPE = _one_of(_texts("schemaTitle schemaUri instanceSchema")) | {"schemaVersion": str}
_ARTIFACT = {"artifactType": _ARTIFACT_TYPE, "isArtifactList": bool, "description": str}
_PARAMETER = {
    "type": choices("DOUBLE", "INT", "PRIMITIVE_TYPE_UNSPECIFIED", "STRING"),
    "parameterType": choices(
        *sorted({"PARAMETER_TYPE_ENUM_UNSPECIFIED", *TYPES.values(), "TASK_FINAL_STATUS", "TASK_CONFIG"})
    ),
    "description": str,
}
_TASK_OUTPUT = _texts("producerTask outputParameterKey")
_INPUT = {"parameterExpressionSelector": str} | _one_of(
    {
        "taskOutputParameter": _TASK_OUTPUT,
        "runtimeValue": _VALUE,
        "componentInputParameter": str,
        "taskFinalStatus": {"producerTask": str},
    }
)
_INPUT_ARTIFACT = _one_of(
    {"taskOutputArtifact": _texts("producerTask outputArtifactKey"), "componentInputArtifact": str}
)
_STRATEGY = choices("ALL_UPSTREAM_TASKS_COMPLETED", "ALL_UPSTREAM_TASKS_SUCCEEDED", "TRIGGER_STRATEGY_UNSPECIFIED")
_RETRIES = {"maxRetryCount": int, "backoffDuration": timedelta, "backoffFactor": float, "backoffMaxDuration": timedelta}
_TASK = {
    "taskInfo": {"name": str},
    "componentRef": {"name": str},
    "inputs": {"parameters": {ANY_KEY: _INPUT}, "artifacts": {ANY_KEY: _INPUT_ARTIFACT}},
    "dependentTasks": [str],
    "cachingOptions": {"enableCache": bool, "cacheKey": str},
    "triggerPolicy": {"condition": str, "strategy": _STRATEGY},
    "retryPolicy": _since(5, _RETRIES),  # 2.4.1 has it, but 2.4.0 does not
    "iteratorPolicy": {"parallelismLimit": int},
    **_one_of(
        {
            "artifactIterator": Since(None, {"items": {"inputArtifact": str}, "itemInput": str}),
            "parameterIterator": {"items": _one_of(_texts("raw inputParameter")), "itemInput": str},
        }
    ),
}
_SELECTOR = _texts("producerSubtask outputParameterKey")
_DAG_OUTPUTS = {
    "artifacts": {ANY_KEY: {"artifactSelectors": [_texts("producerSubtask outputArtifactKey")]}},
    "parameters": {
        ANY_KEY: _one_of({"valueFromParameter": _SELECTOR, "valueFromOneof": {"parameterSelectors": [_SELECTOR]}})
    },
}
_PIPELINE_CONFIG = {
    **{f"resourceTtlOn{end}": _since(17, int) for end in ("Completion", "Success", "Failure")},
    "activeDeadlineSeconds": _since(17, int),
    "workspace": _since(14, {"size": str, "kubernetes": {"pvcSpecPatch": dict}}),
}
_PLATFORM = {"platform": str, "config": dict, "pipelineConfig": _PIPELINE_CONFIG}
_OF_PODS = (f"KUBERNETES_{name}" for name in ("AFFINITY", "NODE_SELECTOR", "TOLERATIONS", "VOLUMES"))
_PASSED = choices("ENV", *_OF_PODS, "NONE", "RESOURCES")
_COMPONENT = {
    "inputDefinitions": {
        "artifacts": {ANY_KEY: _ARTIFACT | {"isOptional": bool}},
        "parameters": {
            ANY_KEY: _PARAMETER | {"defaultValue": object, "isOptional": bool, "literals": _since(16, [object])}
        },
    },
    "outputDefinitions": {"artifacts": {ANY_KEY: _ARTIFACT | _PROPERTIES}, "parameters": {ANY_KEY: _PARAMETER}},
    "singlePlatformSpecs": [_PLATFORM | {"deploymentSpec": {"executors": {ANY_KEY: dict}}}],
    "taskConfigPassthroughs": _since(15, [{"field": _PASSED, "applyToTask": bool}]),
    **_one_of({"dag": {"tasks": {ANY_KEY: _TASK}, "outputs": _DAG_OUTPUTS}, "executorLabel": str}),
}
_COMMAND = {"command": [str], "args": [str]}
_RESOURCES = {
    **alike(float, "cpuLimit memoryLimit cpuRequest memoryRequest"),
    **_texts("resourceCpuLimit resourceMemoryLimit resourceCpuRequest resourceMemoryRequest"),
    "accelerator": _texts("type resourceType resourceCount") | {"count": int},
}
_EXECUTOR = _one_of(
    {
        "container": {
            **_COMMAND,
            "image": str,
            "env": [_texts("name value")],
            "resources": _RESOURCES,
            "lifecycle": Since(None, {"preCacheCheck": _COMMAND}),
        },
        "importer": {
            **_PROPERTIES,
            "artifactUri": _VALUE,
            "typeSchema": _ARTIFACT_TYPE,
            "reimport": bool,
            "downloadToWorkspace": _since(15, bool),
        },
        "resolver": Since(None, dict),
        "customJob": Since(None, dict),
    }
)
PIPELINE_SPEC = {
    **_texts("sdkVersion schemaVersion defaultPipelineRoot"),
    "pipelineInfo": _texts("name displayName description"),
    "root": _COMPONENT,
    "components": {ANY_KEY: _COMPONENT},
    "deploymentSpec": {"executors": {ANY_KEY: _EXECUTOR}},
}

_BY_PARAMETER = _since(5, _INPUT)
_SECRET = {"secretName": str, "secretNameParameter": _BY_PARAMETER}
_CONFIG_MAP = {"configMapName": str, "configMapNameParameter": _BY_PARAMETER}
_METADATA = {"labels": _LABELS, "annotations": _LABELS}
_CONDITIONS = [_texts("key operator") | {"values": [str]}]
_NODE_TERM = {"matchExpressions": _CONDITIONS, "matchFields": _CONDITIONS, "weight": int, "nodeAffinityJson": _INPUT}
EXECUTOR_CONFIG = {
    "podMetadata": _METADATA,
    "imagePullPolicy": str,
    "imagePullSecret": [_SECRET],
    "activeDeadlineSeconds": int,
    "securityContext": _since(16, {"runAsUser": int, "runAsGroup": int, "runAsNonRoot": bool}),
    "nodeSelector": {"labels": _LABELS, "nodeSelectorJson": _BY_PARAMETER},
    "nodeAffinity": _since(14, [_NODE_TERM]),
    "podAffinity": Since(None, [dict]),
    "tolerations": [_texts("key operator value effect") | {"tolerationSeconds": int, "tolerationJson": _BY_PARAMETER}],
    "secretAsEnv": [_SECRET | {"keyToEnv": [_texts("secretKey envVar")], "optional": _since(15, bool)}],
    "configMapAsEnv": [_CONFIG_MAP | {"keyToEnv": [_texts("configMapKey envVar")], "optional": _since(15, bool)}],
    "fieldPathAsEnv": [_texts("name fieldPath")],
    "secretAsVolume": [_SECRET | {"mountPath": str, "optional": bool}],
    "configMapAsVolume": [_CONFIG_MAP | {"mountPath": str, "optional": bool}],
    "pvcMount": [
        _one_of({"taskOutputParameter": _TASK_OUTPUT, "constant": str, "componentInputParameter": str})
        | {"mountPath": str, "pvcNameParameter": _BY_PARAMETER, "subPath": _since(16, str)}
    ],
    "genericEphemeralVolume": [
        _texts("volumeName mountPath size storageClassName")
        | {"accessModes": [str], "defaultStorageClass": bool, "metadata": _METADATA}
    ],
    "emptyDirMounts": [_texts("volumeName mountPath medium sizeLimit")],
    "enabledSharedMemory": Since(None, dict),
}
PLATFORM = _PLATFORM | {"deploymentSpec": {"executors": {ANY_KEY: EXECUTOR_CONFIG}}}
PIPELINE_VERSION = {
    **alike(object, "apiVersion kind metadata status"),
    "spec": {
        **_texts("pipelineName displayName description codeSourceURL pipelineSpecURI"),
        "versionName": _since(17, str),
        "tags": _since(17, _LABELS),
        "pipelineSpec": PIPELINE_SPEC,
        "platformSpec": {"platforms": {"kubernetes": PLATFORM}},
    },
}
