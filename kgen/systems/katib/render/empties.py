"""Fields that say nothing. Go leaves them out of a Job, and Katib's webhook takes that for a field it cannot read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kgen.core.findings import KeyPath

_MAPS = frozenset({"labels", "annotations", "nodeSelector", "matchLabels", "volumeAttributes"})
_TEXTS = frozenset({"value", "key", "operator", "effect", "subPath", "medium", "workingDir", "serviceAccountName"})
_SWITCHES = frozenset({"readOnly", "hostNetwork", "hostPID", "hostIPC", "stdin", "stdinOnce", "tty"})
_LISTS = frozenset({"command", "args", "env", "envFrom", "tolerations", "volumes", "volumeMounts", "values", "ports"})


def empty_fields(value: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from empty_fields(item, (*path, index))
    for key, item in value.items() if isinstance(value, dict) else ():
        if _is_dropped(key, item, path):
            yield (*path, key)
        elif key not in _MAPS:
            yield from empty_fields(item, (*path, key))


def _is_dropped(key: str, item: Any, path: KeyPath) -> bool:
    if item is False:
        return key in _SWITCHES and "csi" not in path
    if item == "":
        return key in _TEXTS and not {"httpHeaders", "sysctls", "options"} & set(path)
    return (item == [] and key in _LISTS) or (item == {} and (key in _MAPS or key in ("requests", "limits")))
