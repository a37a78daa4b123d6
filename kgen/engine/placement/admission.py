"""Which of a queue's flavors Kueue could ever give a pod, by the tests of its flavor assigner."""

from __future__ import annotations

from typing import Literal, NamedTuple

from kgen.core.names import is_extended_resource
from kgen.core.objects import Json, text
from kgen.core.workloads import Amounts
from kgen.engine.placement.pools import ONE
from kgen.engine.placement.queues import ClusterQueue, Flavor, Group
from kgen.engine.placement.selectors import Constraints
from kgen.systems.kueue.installation import GROUP, Installation

TOPOLOGY_REQUESTS = tuple(
    f"{GROUP}/podset-{kind}-topology" for kind in ("required", "preferred", "slice-required", "unconstrained")
)
REQUIRED_TOPOLOGY = TOPOLOGY_REQUESTS[0]
ANY_LEVEL = "*"


class Rejection(NamedTuple):
    reason: Literal["labels", "taint", "needs-request", "no-topology", "no-level", "quota"]
    subject: str = ""  # the taint, the level or the resource


class Admission(NamedTuple):
    queue: ClusterQueue
    charge: Amounts  # of one pod, in the resources that the queue covers
    gang: int  # pods that are admitted together
    uncovered: tuple[str, ...]
    choices: tuple[dict[Flavor, Rejection | None], ...]  # for each resource group that it draws on, in order


def topology_request(annotations: Json) -> str:
    """The level that a pod asks for, ANY_LEVEL, or nothing."""
    for key in TOPOLOGY_REQUESTS if annotations else ():
        if key in annotations:
            return ANY_LEVEL if key == TOPOLOGY_REQUESTS[-1] else text(annotations, key) or ANY_LEVEL
    return ""


def admission(
    queue: ClusterQueue, installation: Installation, constraints: Constraints, requests: Amounts, count: int, level: str
) -> Admission:
    charged = installation.charge(requests)
    charge = {name: amount for name, amount in (charged | {"pods": ONE}).items() if name in queue.covered}
    uncovered = () if installation.ignores_undeclared else tuple(name for name in charged if name not in charge)

    def rejection(flavor: Flavor, group: Group) -> Rejection | None:
        if not _selects(constraints, flavor):
            return Rejection("labels")
        if flavor.taints and (taint := constraints.tolerating(flavor.tolerations).untolerated(flavor.taints)):
            return Rejection("taint", str(taint))
        on_nodes = not group.resources.isdisjoint(requests)
        if installation.has_topology and (mismatch := _topology_mismatch(queue, flavor, level, on_nodes)):
            return mismatch
        short = [
            name
            for name, amount in charge.items()
            if name in group.resources
            and (most := queue.potential((flavor.name, name))) is not None
            and amount * count > most
        ]
        return Rejection("quota", max(short, key=is_extended_resource)) if short else None

    groups = [group for group in queue.groups if not group.resources.isdisjoint(charge)]
    choices = tuple({flavor: rejection(flavor, group) for flavor in group.flavors} for group in groups)
    return Admission(queue, charge, count, uncovered, choices)


def _selects(constraints: Constraints, flavor: Flavor) -> bool:
    """Kueue compares only the keys that the flavor has."""
    labels = flavor.labels
    return any(
        all(each.allows(labels[each.key]) for each in constraints.selector + term if each.key in labels)
        for term in constraints.terms
    )


def _topology_mismatch(queue: ClusterQueue, flavor: Flavor, level: str, on_nodes: bool) -> Rejection | None:
    if not level:
        return Rejection("needs-request") if flavor.topology and queue.has_plain_flavor else None
    if flavor.is_plain and on_nodes:
        return Rejection("no-topology")
    return Rejection("no-level", level) if flavor.levels and level not in (ANY_LEVEL, *flavor.levels) else None
