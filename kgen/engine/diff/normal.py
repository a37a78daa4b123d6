"""An object in a form where equal means the same to a cluster: nested maps, with leaves that `==` can judge."""

from __future__ import annotations

from enum import Enum
from functools import lru_cache
from hashlib import sha256
from typing import Any

from kgen.core.findings import KeyPath
from kgen.core.names import LAST_APPLIED
from kgen.core.objects import Json, Object, is_quantity_field, mapping, text
from kgen.core.quantity import Quantity
from kgen.core.systems import kind_of
from kgen.credentials import HIDDEN
from kgen.engine.diff.hooks import union
from kgen.source.list_keys import LIST_KEYS, key_of

ORDER = "(order)"  # in a keyed list whose order has meaning: its keys


class Items(dict[Any, Any]):
    """A list of maps, by each item's Key or else by its index."""


class Key(str):
    """What tells an item of a list from the others."""


class Bool(Enum):
    """In Python `True == 1`."""

    FALSE = False
    TRUE = True


class Hidden:
    """A Secret's value, which can be compared but not read."""

    def __init__(self, value: object) -> None:
        self._digest = sha256(str(value).encode(errors="replace")).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hidden) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)


_ORDERED = ("flavors", "initContainers")
_SETS = ("coveredResources", "onFlavors", "finalizers")


def normalise(body: Json, api_version: str = "") -> Json:
    """Without status and what the server keeps in metadata; spelt for `api_version`, by default its own."""
    kind = Object(body, {}).identity[:2]
    if canonical := kind_of(*kind).canonical:
        body = canonical(body, api_version or text(body, "apiVersion"))
    kept = {key: value for key, value in body.items() if key != "status"}
    kept["metadata"] = unmarked(body)
    normal: Json = normal_value(kept)
    if kind == ("", "Secret"):
        normal["data"] = {key: Hidden(value) for key, value in normal["data"].items()}
    elif kind == ("", "ConfigMap") and isinstance(data := normal.get("data"), dict):
        name = text(body, "metadata", "name")
        normal["data"] = {key: value for key, value in data.items() if (name, key) not in union("UNREAD")}
    return normal


def unmarked(body: Json) -> Json:
    """Its labels and annotations, less those that controllers write."""
    marks = union("MARKS")
    return {
        part: {k: v for k, v in mapping(body, "metadata", part).items() if k not in marks and k != LAST_APPLIED}
        for part in ("labels", "annotations")
    }


def normal_value(value: Any, path: KeyPath = ()) -> Any:
    if isinstance(value, dict):
        return {key: normal_value(item, (*path, key)) for key, item in value.items() if item is not None and item != []}
    if isinstance(value, list):
        return _list(value, path)
    if isinstance(value, bool):
        return Bool(value)
    return _amount(value) if value is not None and _is_amount(path) else value


def _is_amount(path: KeyPath) -> bool:
    """Also in a LimitRange and in an autoscaler's targets."""
    return is_quantity_field(path) or path[-4:-3] == ("limits",) or path[-2:] == ("target", "averageValue")


def plain(value: Any) -> Any:
    """A normal value as JSON again."""
    if isinstance(value, Items):
        return [plain(item) for key, item in value.items() if key != ORDER]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    return value.value if isinstance(value, Bool) else HIDDEN if isinstance(value, Hidden) else value


def _list(items: list[Any], path: KeyPath) -> Any:
    name = path[-1] if path else ""
    values = [normal_value(item, (*path, index)) for index, item in enumerate(items)]
    if not all(isinstance(item, dict) for item in items):
        return tuple(sorted(values, key=str) if name in _SETS else values)
    keys = [Key(_key(name, item)) for item in items]
    if not all(keys) or len(set(keys) - {ORDER}) != len(items):
        return Items(enumerate(values))
    keyed = Items(zip(keys, values, strict=True))
    if name in _ORDERED or (name == "env" and any("$(" in text(item, "value") for item in items)):
        keyed[ORDER] = tuple(map(str, keys))  # a variable sees only those before it
    return keyed


def _key(field: str | int, item: Json) -> str:
    """Kubernetes gives taints and tolerations no key, but a change is easier to read with one."""
    if field in ("tolerations", "nodeTaints"):
        return ":".join(filter(None, (text(item, "key"), text(item, "effect")))) or "*"
    return key_of(field, item) if field in LIST_KEYS else ""


@lru_cache(maxsize=4096, typed=True)
def _amount(value: Any) -> Any:
    """One spelling for each amount: a number where it is a small whole one, else the shorter of 8Gi and 8589934592."""
    if (amount := Quantity.maybe(value)) is None:
        return value
    if amount.whole and abs(float(amount)) < 10_000:
        return int(float(amount))
    return min(str(Quantity(amount.nanos, True)), str(Quantity(amount.nanos)), key=len)
