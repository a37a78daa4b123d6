"""The fields of KubeRay's kinds, and their names."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects
from kgen.engine.operators import TEMPLATE, name_problems, spec_problems
from kgen.engine.shapes import ANY_KEY, ONE_OF, REQUIRED, Shape, alike, choices
from kgen.systems.ray import GROUP

_STRINGS = {ANY_KEY: str}
_MANAGER = choices("ray.io/kuberay-operator", "kueue.x-k8s.io/multikueue")
_GROUP = {"template": TEMPLATE, **alike(_STRINGS, "rayStartParams resources labels")}
_CLUSTER = {
    REQUIRED: ("headGroupSpec",),
    **alike(bool, "suspend enableInTreeAutoscaling"),
    "rayVersion": str,
    "managedBy": _MANAGER,
    "headServiceAnnotations": _STRINGS,
    "upgradeStrategy": {"type": choices("Recreate", "None")},
    "authOptions": {"mode": choices("disabled", "token"), "enableK8sTokenAuth": bool, "secretName": str},
    "autoscalerOptions": {
        **alike(str, "image imagePullPolicy"),
        **alike(dict, "resources securityContext"),
        **alike(list, "env envFrom volumeMounts"),
        "idleTimeoutSeconds": int,
        "upscalingMode": choices("Default", "Aggressive", "Conservative"),
        "version": choices("v1", "v2"),
    },
    "gcsFaultToleranceOptions": {
        REQUIRED: ("redisAddress",),
        **alike(str, "redisAddress externalStorageNamespace"),
        **alike(dict, "redisUsername redisPassword"),
    },
    "headGroupSpec": {
        REQUIRED: ("template",),
        **_GROUP,
        "headService": dict,
        "serviceType": str,
        "enableIngress": bool,
    },
    "workerGroupSpecs": [
        {
            REQUIRED: ("groupName", "template"),
            **_GROUP,
            **alike(int, "replicas minReplicas maxReplicas numOfHosts idleTimeoutSeconds"),
            "groupName": str,
            "suspend": bool,
            "scaleStrategy": {"workersToDelete": [str]},
        }
    ],
}
_POLICY = choices("DeleteCluster", "DeleteWorkers", "DeleteSelf", "DeleteNone")
_CONDITION = {
    ONE_OF: ("jobStatus", "jobDeploymentStatus"),
    "jobStatus": choices("SUCCEEDED", "FAILED"),
    "jobDeploymentStatus": choices("Failed"),
    "ttlSeconds": int,
}
_JOB = {
    **alike(str, "entrypoint entrypointResources runtimeEnvYAML jobId"),
    **alike(float, "entrypointNumCpus entrypointNumGpus"),
    **alike(int, "activeDeadlineSeconds preRunningDeadlineSeconds backoffLimit ttlSecondsAfterFinished"),
    **alike(bool, "suspend shutdownAfterJobFinishes"),
    **alike(_STRINGS, "metadata clusterSelector"),
    "rayClusterSpec": _CLUSTER,
    "managedBy": _MANAGER,
    "submissionMode": choices("K8sJobMode", "HTTPMode", "InteractiveMode", "SidecarMode", ""),
    "submitterPodTemplate": TEMPLATE,
    "submitterConfig": {"backoffLimit": int},
    "deletionStrategy": {
        **alike({REQUIRED: ("policy",), "policy": _POLICY}, "onSuccess onFailure"),
        "deletionRules": [{REQUIRED: ("policy", "condition"), "policy": _POLICY, "condition": _CONDITION}],
    },
}
_SERVICE = {
    REQUIRED: ("rayClusterConfig",),
    **alike(int, "rayClusterDeletionDelaySeconds serviceUnhealthySecondThreshold deploymentUnhealthySecondThreshold"),
    "rayClusterConfig": _CLUSTER,
    "managedBy": _MANAGER,
    "serveConfigV2": str,
    "serveService": dict,
    "excludeHeadPodFromServeSvc": bool,
    "upgradeStrategy": {
        "type": choices("NewCluster", "NewClusterWithIncrementalUpgrade", "None"),
        "clusterUpgradeOptions": {
            REQUIRED: ("gatewayClassName", "intervalSeconds", "stepSizePercent"),
            **alike(int, "maxSurgePercent stepSizePercent intervalSeconds"),
            "gatewayClassName": str,
        },
    },
}
SPECS: dict[str, Shape] = {"RayCluster": _CLUSTER, "RayJob": _JOB, "RayService": _SERVICE}


@for_objects(GROUP, *SPECS)
def fields(obj: Object, state: DesiredState) -> Iterator[Problem]:
    yield from name_problems(obj, 53 if obj.kind == "RayCluster" else 47)
    yield from spec_problems(obj, SPECS[obj.kind], "ray/invalid-field")
