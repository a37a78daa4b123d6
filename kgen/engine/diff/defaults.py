"""Values that say nothing: what API servers and webhooks fill in for a field that is left out, and zeros they drop."""

from __future__ import annotations

from typing import Any

from kgen.core.findings import KeyPath
from kgen.core.systems import kind_of
from kgen.engine.diff.hooks import hooks
from kgen.engine.diff.normal import ORDER, Items, Key, normal_value

_PROBE = {
    "initialDelaySeconds": 0,
    "timeoutSeconds": 1,
    "periodSeconds": 10,
    "successThreshold": 1,
    "failureThreshold": 3,
}
CONTAINER = {
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "workingDir": "",
    **dict.fromkeys(("stdin", "stdinOnce", "tty"), False),
}
POD = {
    **dict.fromkeys(("hostNetwork", "hostPID", "hostIPC"), False),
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
    "volumeMounts": {"readOnly": False, "subPath": ""},
    "persistentVolumeClaim": {"readOnly": False},
    "emptyDir": {"medium": ""},
    "hostPath": {"type": ""},
    "serviceAccountToken": {"expirationSeconds": 3600},
    **dict.fromkeys(("containers", "initContainers"), CONTAINER),
    "spec": POD,
    **dict.fromkeys(("readinessProbe", "livenessProbe", "startupProbe"), _PROBE),
    **dict.fromkeys(("secret", "configMap", "projected", "downwardAPI"), _FILE_MODE),
}
# Maps that mean nothing when empty, as do those with defaults. Others may: an empty namespaceSelector admits everyone.
_MAY_BE_EMPTY = frozenset(
    {"metadata", "labels", "annotations", "spec", "status", "data", "binaryData", "resources", "requests", "limits"}
    | {"nodeSelector", "nodeLabels", "matchLabels", "features", "config", "strategy", "rollingUpdate"}
)
ABSENT: Any = object()


def without_defaults(kind: tuple[str, str], path: KeyPath, value: Any) -> Any:
    """What is left of the normal value at `path` once defaults are taken out: perhaps ABSENT."""
    if not isinstance(value, dict):
        return ABSENT if path[-1] == ORDER or value == default_of(kind, path) else value
    kept = ((key, without_defaults(kind, (*path, key), item)) for key, item in value.items())
    left = type(value)((key, item) for key, item in kept if item is not ABSENT)
    may_be_empty = path[-1] in _MAY_BE_EMPTY or path[-1] in kind_of(*kind).defaults or isinstance(value, Items)
    return ABSENT if not left and may_be_empty else left


def default_of(kind: tuple[str, str], path: KeyPath) -> Any:
    """In normal form, or ABSENT."""
    holder = next((part for part in reversed(path[:-1]) if not isinstance(part, Key | int)), "")
    known = {**_EVERYWHERE.get(holder, {}), **kind_of(*kind).defaults.get(holder, {})}
    others = (found for hook in hooks("default_of") if (found := hook(kind, path)) is not None)
    return normal_value(next(others, known.get(str(path[-1]), ABSENT)), path)
