"""The resource groups of ClusterQueues and Cohorts."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import KeyPath, Place, Problem, error
from kgen.core.objects import Json, Object, dig, entries, sequence, text
from kgen.core.quantity import ZERO, Quantity
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import only_if, spelling
from kgen.systems.kubernetes.rules.labels import invalid_key, is_key
from kgen.systems.kubernetes.rules.resources import BYTES, is_tiny, quantity, too_few_bytes
from kgen.systems.kueue.rules import GROUP

GROUPS = ("spec", "resourceGroups")
_LIMITS = {"borrowingLimit": "borrow", "lendingLimit": "lend"}


def flavors_of(obj: Object) -> Iterator[tuple[KeyPath, Json]]:
    for number, group in entries(obj.body, *GROUPS):
        yield from (((*GROUPS, number, "flavors", index), flavor) for index, flavor in entries(group, "flavors"))


def cohort_of(obj: Object) -> str:
    """A ClusterQueue's cohort, or a Cohort's parent. The other API version's field has a finding of its own."""
    return next(filter(None, (text(obj.body, "spec", key) for key in ("cohortName", "cohort", "parentName"))), "")


@for_objects(GROUP, "ClusterQueue", "Cohort")
def groups(obj: Object, state: DesiredState) -> Iterator[Problem]:
    resources: set[str] = set()
    flavors: set[str] = set()
    for number, group in entries(obj.body, *GROUPS):
        covered = sequence(group, "coveredResources")
        for index, name in ((index, name) for index, name in enumerate(covered) if isinstance(name, str)):
            path: KeyPath = (*GROUPS, number, "coveredResources", index)
            if not is_key(name):
                yield invalid_key(obj.at(*path), name)
            elif name in resources:
                help = "list it once, in one group with every flavor that has it"
                yield error("kueue/duplicate", obj.at(*path), f"the resource {name} is covered twice", help)
            resources.add(name)
        for index, flavor in entries(group, "flavors"):
            path, name = (*GROUPS, number, "flavors", index), text(flavor, "name")
            if name in flavors:
                help = "list it once, in one group with all its resources"
                yield error("kueue/duplicate", obj.at(*path, "name"), f"the flavor {name} is listed twice", help)
            flavors.add(name)
            listed = [text(row, "name") for row in sequence(flavor, "resources")]
            if listed != covered and listed and covered:
                message = (
                    f"the flavor {name} lists {', '.join(listed)}, and its group covers {', '.join(map(str, covered))}"
                )
                help = "list the same resources in the same order, with a nominalQuota of 0 for those that it lacks"
                yield error("kueue/resources-differ", obj.at(*path, "resources"), message, help)


@for_objects(GROUP, "ClusterQueue")
def totals(obj: Object, state: DesiredState) -> Iterator[Problem]:
    written = [group for _, group in entries(obj.body, *GROUPS)]
    pairs = (sum(len(sequence(each, "resources")) for each in sequence(group, "flavors")) for group in written)
    for what, count, most in (
        ("flavors", sum(len(sequence(group, "flavors")) for group in written), 256),
        ("resources", sum(len(sequence(group, "coveredResources")) for group in written), 256),
        ("pairs of a flavor and a resource in one group", max(pairs, default=0), 512),
    ):
        if count > most:
            message = f"this queue has {count} {what}, and Kueue takes {most}"
            yield error("kueue/too-many", obj.at(*GROUPS), message, "split it into several queues of one cohort")


@for_objects(GROUP, "ClusterQueue", "Cohort")
def amounts(obj: Object, state: DesiredState) -> Iterator[Problem]:
    limits: dict[str, KeyPath] = {}  # the first of each kind
    for path, flavor in flavors_of(obj):
        for index, row in entries(flavor, "resources"):
            yield from _row(obj, row, (*path, "resources", index), text(flavor, "name"))
            for field in _LIMITS:
                if field not in limits and row.get(field) is not None:
                    limits[field] = (*path, "resources", index, field)
    for field, path in () if cohort_of(obj) else limits.items():
        place, is_queue = obj.at(*path), obj.kind == "ClusterQueue"
        key = spelling(place, _LIMITS[field], field)
        if key != field:
            place = place._replace(path=place.path[:3], key=True)
        named = "cohort" if obj.api_version.endswith("v1beta1") else "cohortName"
        link = spelling(place, "cohort", named) if is_queue else spelling(place, "parent", "parentName")
        message = f"{obj.name} has no {'cohort' if is_queue else 'parent cohort'}, so Kueue refuses its {key}"
        yield error("kueue/limit-without-cohort", place, message, f"add {link}, or remove {key}")


@for_objects(GROUP, "ClusterQueue", "Cohort", "LocalQueue")
def weight(obj: Object, state: DesiredState) -> Iterator[Problem]:
    """No webhook looks at a LocalQueue's."""
    if (written := dig(obj.body, "spec", "fairSharing", "weight")) is None:
        return
    place, has_webhook = obj.at("spec", "fairSharing", "weight"), obj.kind != "LocalQueue"
    found = _amount(obj, written, place)
    if isinstance(found, Problem):
        yield only_if(has_webhook or isinstance(written, float) or Quantity.maybe(written) is None, found)
    elif found.nanos == 1 and has_webhook:
        yield error("kueue/invalid-value", place, f"a weight of {found} is too small", "write 0, or more than 1n")


def _amount(obj: Object, written: object, place: Place) -> Quantity | Problem:
    """A ClusterQueue's webhook rewrites a bare fraction before the CRD can refuse it."""
    return quantity(written, place, needs_quotes=obj.kind != "ClusterQueue")


def _row(obj: Object, row: Json, path: KeyPath, flavor: str) -> Iterator[Problem]:
    name, read = text(row, "name"), {"nominalQuota": ZERO}
    for field in ("nominalQuota", *_LIMITS):
        if (written := row.get(field)) is None:
            continue
        amount = Quantity.maybe(written)
        if amount is not None and amount.nanos >= 0 and not isinstance(written, float):
            read[field] = amount
        elif isinstance(found := _amount(obj, written, obj.at(*path, field)), Problem):
            yield found
            return
        else:
            read[field] = found
        if name in BYTES and is_tiny(read[field]):
            yield too_few_bytes(read[field], obj.at(*path, field), name)._replace(severity="warning")
    owned, lent = read["nominalQuota"], read.get("lendingLimit")
    if lent is not None and owned < lent and obj.kind == "ClusterQueue":
        place = obj.at(*path, "lendingLimit")
        message = f"{obj.name} lends {lent} of {name} on {flavor}, and has only {owned}"
        help = f"lend {owned} or less, or raise its {spelling(place, 'quota', 'nominalQuota')}"
        yield error(
            "kueue/lends-above-quota", place, message, help, ("its quota is set", obj.at(*path, "nominalQuota"))
        )
