"""`quota`, `borrow` and `lend` as Kueue's resource groups."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from kgen.core import names
from kgen.core.findings import KeyPath
from kgen.core.objects import Json, Origins
from kgen.core.quantity import ZERO, Quantity
from kgen.engine.render.context import Context
from kgen.engine.render.placement import by_resource
from kgen.model.platforms import Platform
from kgen.systems.kueue.model import QuotaHolder

_MEBIBYTE = Quantity.parse("1Mi")
_SHARED_IN_STEPS_OF = {"cpu": Quantity.parse("1m"), "memory": _MEBIBYTE, names.DISK: _MEBIBYTE}
_FIELDS = {"quota": "nominalQuota", "borrow": "borrowingLimit", "lend": "lendingLimit"}

Amounts = Mapping[str, Mapping[str, Quantity | None]]  # as written; None is unlimited
Table = dict[str, dict[str, Quantity | None]]  # by platform, then by full resource name


def platforms_of(holder: QuotaHolder) -> list[str]:
    """In order of preference."""
    return list(dict.fromkeys([*holder.quota, *(holder.borrow or ()), *(holder.lend or ())]))


def resource_groups(ctx: Context, holder: QuotaHolder, at: KeyPath, in_cohort: bool, origins: Origins) -> list[Json]:
    """Outside a cohort `none` renders nothing; amounts are still rendered, for the rules to refuse."""
    written: dict[str, Amounts | None] = {"quota": holder.quota, "borrow": holder.borrow, "lend": holder.lend}
    given = {key: amounts for key, amounts in written.items() if amounts or (amounts is not None and in_cohort)}
    tables: dict[str, Table] = {"quota": {}}
    for key, amounts in given.items():
        tables[key] = _table(ctx, amounts, (*at, key), tables["quota"] if key == "lend" else None, holder.shares)
    covered = {
        platform: list(dict.fromkeys(name for table in tables.values() for name in table.get(platform, ())))
        for platform in platforms_of(holder)
    }
    groups: list[Json] = []
    origins["spec", "resourceGroups"] = (*at, next(iter(given), "quota"))
    for platforms in _grouped(covered):
        resources = list(dict.fromkeys(name for platform in platforms for name in covered[platform]))
        flavors: list[Json] = []
        for platform in platforms:
            path = ("spec", "resourceGroups", len(groups), "flavors", len(flavors))
            origins[path] = (*at, next(key for key in given if platform in given[key]), platform)
            _trace(ctx.config.platforms[platform], platform, resources, given, at, path, origins)
            rows = [_row(tables, platform, name) for name in resources]
            flavors.append({"name": ctx.config.platforms[platform].name or platform, "resources": rows})
        groups.append({"coveredResources": resources, "flavors": flavors})
    return groups


def _shares(platform: Platform, given: dict[str, Quantity | None]) -> dict[str, Quantity | None]:
    """The share of the node's cpu, memory and disk, where `given` leaves them out. That of unlimited is unlimited."""
    node = platform.allocatable
    steps = {name: step for name, step in _SHARED_IN_STEPS_OF.items() if name in node and name not in given}
    share = Fraction(0)
    for name, amount in given.items():
        if node.get(name):
            if amount is None:
                return dict.fromkeys(steps)
            share = max(share, Fraction(amount.nanos, node[name].nanos))
    return {name: step * (node[name].nanos * share // step.nanos) for name, step in steps.items()}


def _row(tables: dict[str, Table], platform: str, name: str) -> Json:
    amounts = {_FIELDS[key]: table.get(platform, {}).get(name, ZERO) for key, table in tables.items()}
    return {"name": name} | {field: str(amount) for field, amount in amounts.items() if amount is not None}


def _table(ctx: Context, amounts: Amounts, at: KeyPath, cap: Table | None, shares: bool) -> Table:
    """With `cap`, shares (not written amounts) are held to it."""
    table: Table = {}
    for key, resources in amounts.items():
        platform = ctx.config.platforms[key]
        gpu = platform.gpu_resource
        given = {names.resource_name(name, gpu): n for name, n in by_resource(ctx, resources, gpu, (*at, key)).items()}
        table[key] = given | {
            name: amount if cap is None or amount is None else min(amount, cap.get(key, {}).get(name) or ZERO)
            for name, amount in (_shares(platform, given) if shares else {}).items()
        }
    return table


def _grouped(covered: dict[str, list[str]]) -> list[list[str]]:
    """Platforms that have a resource in common, directly or through others. Both levels keep the written order."""
    rank = {platform: index for index, platform in enumerate(covered)}
    groups: list[tuple[list[str], set[str]]] = []
    for platform, resources in covered.items():
        joined = [group for group in groups if not group[1].isdisjoint(resources)]
        groups = [group for group in groups if group[1].isdisjoint(resources)]
        members = [member for group in joined for member in group[0]]
        groups.append(([*members, platform], set(resources).union(*(group[1] for group in joined))))
    return sorted((sorted(members, key=rank.__getitem__) for members, _ in groups), key=lambda group: rank[group[0]])


def _trace(
    platform: Platform,
    key: str,
    resources: list[str],
    given: dict[str, Amounts],
    at: KeyPath,
    path: KeyPath,
    origins: Origins,
) -> None:
    """Point each amount at its own key, or where it is a share or a zero, at its platform's."""
    for section, amounts in given.items():
        spelt = {names.resource_name(name, platform.gpu_resource): name for name in amounts.get(key, ())}
        for index, name in enumerate(resources):
            origins[(*path, "resources", index, _FIELDS[section])] = (*at, section, key, spelt.get(name, name))
