"""How two objects differ, exactly, and the patch that turns one into the other."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kgen.findings import KeyPath
from kgen.objects import Json, is_quantity_field
from kgen.quantity import Quantity
from kgen.rendering.patch import merges_by_name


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
    if isinstance(old, list) and isinstance(new, list) and new and merges_by_name(old) and merges_by_name(new):
        return _merged_by_name(old, new, path) or [{"$patch": "replace"}, *new]
    return new


def _merged_by_name(old: list[Json], new: list[Json], path: KeyPath) -> list[Json]:
    """Empty where a merge, which keeps the old items' order and adds new ones at the end, cannot give `new`."""
    before, after = ({item["name"]: item for item in items} for items in (old, new))
    kept = [name for name in before if name in after]
    if len(before) < len(old) or len(after) < len(new) or list(after)[: len(kept)] != kept:
        return []
    items: list[Json] = [{"name": name, "$patch": "delete"} for name in before if name not in after]
    for index, (name, item) in enumerate(after.items()):
        if fields := derive(before[name], item, (*path, index)) if name in before else item:
            items.append({"name": name} | fields)
    return items
