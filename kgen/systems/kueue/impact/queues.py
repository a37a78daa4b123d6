"""What a change does to the workloads that a queue has now."""

from __future__ import annotations

from kgen.core.objects import Json, dig, entries, sequence, text
from kgen.core.quantity import ZERO, Quantity
from kgen.engine.diff.changes import Level
from kgen.engine.diff.pairs import Pair

Quota = dict[tuple[str, str], Quantity]  # by flavor and resource


def _quota_of(queue: Json, field: str = "nominalQuota") -> Quota:
    flavors = [
        flavor for _, group in entries(queue, "spec", "resourceGroups") for _, flavor in entries(group, "flavors")
    ]
    return _amounts(flavors, field)


def explain_queue(pair: Pair, live: Json) -> None:
    if pair.action in ("delete", "replace"):
        running = max(_count(live, "admittedWorkloads"), _count(live, "reservingWorkloads"))
        if running + (pending := _count(live, "pendingWorkloads")):
            pair.say(
                Level.BREAKS, f"it still has workloads, {running:,} admitted and {pending:,} pending: it admits no more"
            )
        if pair.action == "delete" and pair.kind[1] == "ClusterQueue" and (running or not live):
            until = "its admitted workloads" if running else "any workloads that it admitted"
            pair.say(Level.INFORMS, f"its deletion will wait until {until} end, and holds back nothing else")
    elif pair.before and pair.after:
        _explain_lowered(pair, pair.before, pair.after.body, live)


def _explain_lowered(pair: Pair, before: Json, after: Json, live: Json) -> None:
    used = _amounts(sequence(live, "status", "flavorsUsage") + sequence(live, "status", "flavorsReservation"), "total")
    old, new = _quota_of(before), _quota_of(after)
    old_limits, limits = _quota_of(before, "borrowingLimit"), _quota_of(after, "borrowingLimit")
    in_cohort = text(after, "spec", "cohortName") or text(after, "spec", "cohort")
    for key, use in used.items():
        quota, what = new.get(key, ZERO), f"{key[1]} on {key[0]}"
        most = quota if not in_cohort or key not in new else quota + limits[key] if key in limits else None
        if quota < use and quota < old.get(key, ZERO):
            then = (
                "the excess is borrowed, and can be reclaimed"
                if most is None or use <= most
                else "nothing more is admitted until use falls"
            )
            pair.say(Level.BREAKS, f"the quota of {what} falls to {quota}, below the {use} in use: {then}")
        elif most is not None and most < use and limits.get(key) != old_limits.get(key):
            pair.say(Level.BREAKS, f"quota and borrowing of {what} fall to {most}, below the {use} in use")


def _amounts(flavors: list[Json], field: str) -> Quota:
    return {
        (text(flavor, "name"), text(resource, "name")): amount
        for flavor in flavors
        for _, resource in entries(flavor, "resources")
        if (amount := Quantity.maybe(resource.get(field))) is not None
    }


def _count(live: Json, field: str) -> int:
    count = dig(live, "status", field)
    return count if isinstance(count, int) else 0
