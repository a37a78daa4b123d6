"""Values that say nothing: what API servers and webhooks fill in for a field that is left out, and zeros they drop."""

from __future__ import annotations

from typing import Any

from kgen.diffing.normal import ORDER, Items, Key, Truth
from kgen.findings import KeyPath
from kgen.pods.kserve import COMPONENTS, MAIN_CONTAINER

_PROBE = {
    "initialDelaySeconds": 0,
    "timeoutSeconds": 1,
    "periodSeconds": 10,
    "successThreshold": 1,
    "failureThreshold": 3,
}
_CONTAINER = {
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "workingDir": "",
    **dict.fromkeys(("stdin", "stdinOnce", "tty"), Truth.FALSE),
}
_POD = {
    **dict.fromkeys(("hostNetwork", "hostPID", "hostIPC"), Truth.FALSE),
    **dict.fromkeys(("serviceAccountName", "priorityClassName"), ""),
}
_FILE_MODE = {"defaultMode": 0o644}

# By the name of the map, or of the list, that holds the field.
_EVERYWHERE: dict[str, dict[str, Any]] = {
    "ports": {"protocol": "TCP"},
    "tolerations": {"operator": "Equal", "value": ""},
    "nodeTaints": {"value": ""},
    "env": {"value": ""},
    "fieldRef": {"apiVersion": "v1"},
    "resourceFieldRef": {"divisor": "0"},
    "httpGet": {"scheme": "HTTP", "port": 0},
    "tcpSocket": {"port": 0},
    "grpc": {"service": ""},
    "volumeMounts": {"readOnly": Truth.FALSE, "subPath": ""},
    "persistentVolumeClaim": {"readOnly": Truth.FALSE},
    "emptyDir": {"medium": ""},
    "hostPath": {"type": ""},
    "serviceAccountToken": {"expirationSeconds": 3600},
    **dict.fromkeys(("containers", "initContainers", "model"), _CONTAINER),
    **dict.fromkeys(("spec", *COMPONENTS), _POD),
    **dict.fromkeys(("readinessProbe", "livenessProbe", "startupProbe"), _PROBE),
    **dict.fromkeys(("secret", "configMap", "projected", "downwardAPI"), _FILE_MODE),
}
_BY_KIND: dict[str, dict[str, dict[str, Any]]] = {
    "ClusterQueue": {
        "spec": {"queueingStrategy": "BestEffortFIFO", "stopPolicy": "None"},
        "preemption": {"reclaimWithinCohort": "Never", "withinClusterQueue": "Never"},
        "borrowWithinCohort": {"policy": "Never"},
        "flavorFungibility": {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "TryNextFlavor"},
        "fairSharing": {"weight": 1},
    },
    "Cohort": {"fairSharing": {"weight": 1}},
    "LocalQueue": {"spec": {"stopPolicy": "None"}, "fairSharing": {"weight": 1}},
    "AdmissionCheck": {"spec": {"retryDelayMinutes": 15}},
    "ProvisioningRequestConfig": {
        "retryStrategy": {"backoffLimitCount": 3, "backoffBaseSeconds": 60, "backoffMaxSeconds": 1800}
    },
    "InferenceService": {"model": {"name": ""}, "art": {"name": ""}},
    "Experiment": {
        "spec": {"parallelTrialCount": 3, "resumePolicy": "Never"},
        "feasibleSpace": {"distribution": "uniform"},
        "fileSystemPath": {"format": "TEXT"},
        "trialTemplate": {
            "successCondition": 'status.conditions.#(type=="Complete")#|#(status=="True")#',
            "failureCondition": 'status.conditions.#(type=="Failed")#|#(status=="True")#',
        },
    },
    "Secret": {"": {"type": "Opaque"}},
    "Deployment": {
        "spec": {"minReadySeconds": 0, "paused": Truth.FALSE},
        "strategy": {"type": "RollingUpdate"},
        "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"},
    },
    "Service": {"spec": {"clusterIP": "", "publishNotReadyAddresses": Truth.FALSE}},
    "PriorityClass": {"": {"globalDefault": Truth.FALSE}},
    "StatefulSet": {
        "volumeClaimTemplates": {"apiVersion": "v1", "kind": "PersistentVolumeClaim"},
        "spec": {"volumeMode": "Filesystem"},
        "status": {"phase": "Pending"},
    },
    **{
        kind: {
            "subjects": {"apiGroup": "rbac.authorization.k8s.io"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io"},
        }
        for kind in ("RoleBinding", "ClusterRoleBinding")
    },
}
# KServe's webhook gives them to a custom container. A model's come from its runtime, and are not stored.
_SERVING_RESOURCES = {"cpu": 1, "memory": "2Gi"}
# Maps that mean nothing when empty. Others may: an empty namespaceSelector admits everyone, and none nobody.
_MAY_BE_EMPTY = frozenset(
    {"metadata", "labels", "annotations", "spec", "status", "data", "binaryData", "resources", "requests", "limits"}
    | {"nodeSelector", "nodeLabels", "matchLabels", "preemption", "borrowWithinCohort", "flavorFungibility"}
    | {"fairSharing", "retryStrategy", "features", "config", "strategy", "rollingUpdate"}
)
ABSENT: Any = object()


def without_defaults(kind: str, path: KeyPath, value: Any) -> Any:
    """What is left of the normal value at `path` once defaults are taken out: perhaps ABSENT."""
    if not isinstance(value, dict):
        return ABSENT if path[-1] == ORDER or value == _default(kind, path) else value
    kept = ((key, without_defaults(kind, (*path, key), item)) for key, item in value.items())
    left = type(value)((key, item) for key, item in kept if item is not ABSENT)
    return ABSENT if not left and (path[-1] in _MAY_BE_EMPTY or isinstance(value, Items)) else left


def _default(kind: str, path: KeyPath) -> Any:
    field = str(path[-1])
    holder = next((part for part in reversed(path[:-1]) if not isinstance(part, Key | int)), "")
    if kind == "InferenceService" and path[2:5] == ("containers", MAIN_CONTAINER, "resources"):
        return _SERVING_RESOURCES.get(field, ABSENT)
    return (_EVERYWHERE.get(holder, {}) | _BY_KIND.get(kind, {}).get(holder, {})).get(field, ABSENT)
