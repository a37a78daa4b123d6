"""What a change does to the workloads that a queue has now."""

from __future__ import annotations

from kgen.core.objects import Json, dig, entries, text
from kgen.core.quantity import ZERO, Quantity
from kgen.engine.diff.changes import Level
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.pairs import Pair
from kgen.engine.placement.cohorts import Row
from kgen.engine.placement.queues import Queue, queueing

_NO_QUOTA = Row(ZERO, ZERO, None, ())


def explain_queue(pair: Pair, comparison: Comparison) -> None:
    live = comparison.stored(pair)  # whose status Kueue keeps
    if pair.action in ("delete", "replace"):
        running = max(_count(live, "admittedWorkloads"), _count(live, "reservingWorkloads"))
        if running + (pending := _count(live, "pendingWorkloads")):
            pair.say(
                Level.BREAKS, f"it still has workloads, {running:,} admitted and {pending:,} pending: it admits no more"
            )
        if pair.action == "delete" and pair.kind[1] == "ClusterQueue" and (running or not live):
            until = "its admitted workloads" if running else "any workloads that it admitted"
            pair.say(Level.INFORMS, f"its deletion will wait until {until} end, and holds back nothing else")
    elif pair.action == "update" and pair.kind[1] == "ClusterQueue" and live:
        sides = (comparison.before, comparison.after)
        old, new = (side.derived(queueing).cluster[pair.identity.name] for side in sides)
        _explain_lowered(pair, old, new, live)


def _explain_lowered(pair: Pair, before: Queue, after: Queue, live: Json) -> None:
    used = {
        (text(flavor, "name"), text(resource, "name")): Quantity.maybe(resource.get("total")) or ZERO
        for field in ("flavorsUsage", "flavorsReservation")
        for _, flavor in entries(live, "status", field)
        for _, resource in entries(flavor, "resources")
    }
    for slot, use in used.items():
        old, new = (queue.rows.get(slot, _NO_QUOTA) for queue in (before, after))
        quota, what = new.nominal, f"{slot[1]} on {slot[0]}"
        most = quota if not after.parent_name else None if new.borrow is None else quota + new.borrow
        if quota < use and quota < old.nominal:
            then = (
                "the excess is borrowed, and can be reclaimed"
                if most is None or use <= most
                else "nothing more is admitted until use falls"
            )
            pair.say(Level.BREAKS, f"the quota of {what} falls to {quota}, below the {use} in use: {then}")
        elif most is not None and most < use and new.borrow != old.borrow:
            pair.say(Level.BREAKS, f"quota and borrowing of {what} fall to {most}, below the {use} in use")


def _count(live: Json, field: str) -> int:
    count = dig(live, "status", field)
    return count if isinstance(count, int) else 0
