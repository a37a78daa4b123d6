"""Which of a queue's flavors Kueue could ever give a pod, by the tests of its flavor assigner."""

from __future__ import annotations

from kgen.core.names import is_extended_resource
from kgen.core.objects import Json, text
from kgen.engine.placement.pools import ONE
from kgen.engine.placement.queues import Admission, Ask, Flavor, Group, Queue, Rejection
from kgen.engine.placement.selectors import Constraints
from kgen.systems.kueue.installation import GROUP, Installation

TOPOLOGY_REQUESTS = tuple(
    f"{GROUP}/podset-{kind}-topology" for kind in ("required", "preferred", "slice-required", "unconstrained")
)
REQUIRED_TOPOLOGY = TOPOLOGY_REQUESTS[0]
ANY_LEVEL = "*"


def topology_levels(annotations: Json) -> tuple[str, ...]:
    """The level that a pod asks for, ANY_LEVEL, or nothing."""
    for key in TOPOLOGY_REQUESTS if annotations else ():
        if key in annotations:
            return (ANY_LEVEL if key == TOPOLOGY_REQUESTS[-1] else text(annotations, key) or ANY_LEVEL,)
    return ()


def admission(queue: Queue, installation: Installation, constraints: Constraints, ask: Ask) -> Admission:
    requests = dict(ask.requests)
    charged = installation.charge(requests)
    charge = {name: amount for name, amount in (charged | {"pods": ONE}).items() if name in queue.covered}
    uncovered = () if installation.ignores_undeclared else tuple(name for name in charged if name not in charge)

    def rejection(flavor: Flavor, group: Group) -> Rejection | None:
        if not _selects(constraints, flavor):
            return Rejection("labels")
        if flavor.taints and (taint := constraints.tolerating(flavor.tolerations).untolerated(flavor.taints)):
            return Rejection("taint", str(taint))
        on_nodes = not group.resources.isdisjoint(requests)
        if installation.has_topology and (mismatch := _topology_mismatch(queue, flavor, ask.levels, on_nodes)):
            return mismatch
        short = [
            name
            for name, amount in charge.items()
            if name in group.resources
            and (most := queue.potential((flavor.name, name))) is not None
            and amount * ask.count > most
        ]
        return Rejection("quota", max(short, key=is_extended_resource)) if short else None

    groups = [group for group in queue.groups if not group.resources.isdisjoint(charge)]
    choices = tuple({flavor: rejection(flavor, group) for flavor in group.flavors} for group in groups)
    return Admission(queue, ask, charge, uncovered, choices)


def _selects(constraints: Constraints, flavor: Flavor) -> bool:
    """Kueue compares only the keys that the flavor has."""
    labels = flavor.labels
    return any(
        all(each.allows(labels[each.key]) for each in constraints.selector + term if each.key in labels)
        for term in constraints.terms
    )


def _topology_mismatch(queue: Queue, flavor: Flavor, levels: tuple[str, ...], on_nodes: bool) -> Rejection | None:
    if not levels:
        return Rejection("needs-request") if flavor.topology and queue.has_plain_flavor else None
    if flavor.is_plain and on_nodes:
        return Rejection("no-topology")
    lacking = (level for level in levels if flavor.levels and level not in (ANY_LEVEL, *flavor.levels))
    return next((Rejection("no-level", level) for level in lacking), None)
