"""How two objects differ, exactly, and the patch that turns one into the other."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kgen.core.findings import KeyPath
from kgen.core.objects import Json, is_quantity_field
from kgen.core.quantity import Quantity
from kgen.source.list_keys import LIST_KEYS, key_fields, key_of


def differences(old: Any, new: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """Only a quantity's spelling and the order of a map's keys may differ unseen."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old[key], new[key], (*path, key)) if key in old and key in new else [(*path, key)]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differences(before, after, (*path, index))
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        amount = Quantity.maybe(old) if is_quantity_field(path) else None
        if amount is None or amount != Quantity.maybe(new):
            yield path


def same(old: Any, new: Any, path: KeyPath = ()) -> bool:
    return next(differences(old, new, path), None) is None


def derive(old: Json, new: Json, path: KeyPath = ()) -> Json:
    """The smallest patch that render.patch merges into `old` to give `new`."""
    patch: Json = {}
    for key, value in new.items():
        if key not in old:
            patch[key] = value
        elif not same(old[key], value, (*path, key)):
            patch[key] = _changed(old[key], value, (*path, key))
    return patch | dict.fromkeys(key for key in old if key not in new)


def _changed(old: Any, new: Any, path: KeyPath) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return derive(old, new, path)
    if not (isinstance(old, list) and isinstance(new, list) and new):
        return new
    if all(key_of(path[-1], item) for item in (*old, *new)):
        return _merged(old, new, path) or [{"$patch": "replace"}, *new]
    return [{"$patch": "replace"}, *new] if path[-1] in (*LIST_KEYS, "finalizers") else new


def _merged(old: list[Json], new: list[Json], path: KeyPath) -> list[Json]:
    """Empty where a merge, which keeps the old items' order and adds new ones at the end, cannot give `new`."""
    field = path[-1]
    before, after = ({key_of(field, item): item for item in items} for items in (old, new))
    kept = [key for key in before if key in after]
    if len(before) < len(old) or len(after) < len(new) or list(after)[: len(kept)] != kept:
        return []
    items = [key_fields(field, item) | {"$patch": "delete"} for key, item in before.items() if key not in after]
    for index, (key, item) in enumerate(after.items()):
        if fields := derive(before[key], item, (*path, index)) if key in before else item:
            items.append(key_fields(field, item) | fields)
    return items
