"""Kueue's resource groups as `quota`, `borrow` and `lend`."""

from __future__ import annotations

from typing import Any

from kgen.core import names
from kgen.core.objects import Json, entries, sequence, text
from kgen.core.quantity import Quantity
from kgen.engine.importing.draft import amount, only, resource_key, text_list

_LIMITS = {"borrow": "borrowingLimit", "lend": "lendingLimit"}
_ROW = ("name", "nominalQuota", *_LIMITS.values())


def flavors_in(spec: Json) -> list[str]:
    flavors = (flavor for _, group in entries(spec, "resourceGroups") for _, flavor in entries(group, "flavors"))
    return [name for flavor in flavors if (name := text(flavor, "name"))]


def quota_of(spec: Json, in_cohort: bool, platforms: Json) -> Json:
    """Nothing for groups that kgen would form otherwise: those go to the patch whole."""
    groups = sequence(spec, "resourceGroups")
    covered = [name for group in groups for name in text_list(group, "coveredResources")]
    if not all(map(_is_regular, groups)) or any(len(set(each)) < len(each) for each in (covered, flavors_in(spec))):
        return {}
    rows = {flavor["name"]: flavor["resources"] for group in groups for flavor in group["flavors"]}
    fields: Json = {"quota": _amounts(rows, "nominalQuota")}
    for key, field in _LIMITS.items():
        if any(field in row for each in rows.values() for row in each):
            limits = _amounts(rows, field)
            above_zero = {name: each for name, each in limits.items() if not all(map(_is_zero, each.values()))}
            fields[key] = (above_zero or "none") if in_cohort else limits
    shared = {"cpu", "memory", resource_key(names.DISK)}
    if any(shared & platforms[name].get("node", {}).keys() - each.keys() for name, each in fields["quota"].items()):
        fields["shares"] = False
    return fields


def _amounts(rows: dict[str, list[Json]], field: str) -> dict[str, Json]:
    return {
        flavor: {str(resource_key(row["name"])): amount(row[field]) if field in row else "unlimited" for row in each}
        for flavor, each in rows.items()
    }


def _is_zero(value: Any) -> bool:
    return Quantity.maybe(value) == Quantity()


def _is_regular(group: Any) -> bool:
    covered, flavors = text_list(group, "coveredResources"), sequence(group, "flavors")
    if not (covered and flavors and only(group, ("coveredResources", "flavors"))):
        return False
    return all(resource_key(name) and names.is_label_key(name) for name in covered) and all(
        only(flavor, ("name", "resources"))
        and text(flavor, "name")
        and [text(row, "name") for row in sequence(flavor, "resources")] == covered
        and all(map(_is_regular_row, flavor["resources"]))
        for flavor in flavors
    )


def _is_regular_row(row: Json) -> bool:
    return only(row, _ROW) and "nominalQuota" in row and all(amount(row[k]) is not None for k in row if k != "name")
