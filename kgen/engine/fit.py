"""The figures of `kgen fit`, from the same verdicts as the rules."""

from __future__ import annotations

from typing import NamedTuple

from kgen.core import names
from kgen.core.quantity import ZERO, Quantity
from kgen.core.state import DesiredState
from kgen.core.workloads import Amounts, Pod
from kgen.engine.placement.load import Load, promises
from kgen.engine.placement.pools import Pool
from kgen.engine.placement.verdicts import Planner, Verdict


class Balance(NamedTuple):
    """One resource of one platform."""

    resource: str
    capacity: Quantity | None  # at the most nodes; None is unknown
    services: Quantity  # held outside any queue, at the least replicas
    shares: dict[str, Quantity]  # nominal quota, by "Kind/name" of its queue or cohort

    @property
    def quota(self) -> Quantity:
        return sum(self.shares.values(), ZERO)

    @property
    def free(self) -> Quantity | None:
        """Below zero when more is promised than there is."""
        return None if self.capacity is None else self.capacity - self.services - self.quota


class Shape(NamedTuple):
    """Pods of one size, on a node that has nothing else."""

    requests: Amounts
    pods: list[Pod]
    per_node: int | None  # None is unknown
    limited_by: str | None
    stranded: Amounts  # what the node has left once it takes no more of them


class PlatformFit(NamedTuple):
    pool: Pool
    balances: list[Balance]  # the main resource first
    shapes: list[Shape]  # the largest first
    can_fragment: bool


class Survey(NamedTuple):
    environment: str
    platforms: list[PlatformFit]
    unplaced: list[Pod]  # no platform takes them, or their queue never admits them


def survey(environment: str, state: DesiredState) -> Survey:
    planner = state.derived(Planner)
    alike = planner.alike
    sizes: dict[Pool, dict[frozenset[tuple[str, Quantity]], list[Pod]]] = {}
    for seen, pods in alike.items():
        too_small = [pool for pool, why in seen.refusals.items() if seen.pinned and why and why.reason == "size"]
        for pool in (*(seen.likely if seen.pinned or not seen.missed else ()), *too_small):
            sizes.setdefault(pool, {}).setdefault(frozenset(seen.requests.items()), []).extend(pods)
    held, at_risk = state.derived(Load).outside_queues, planner.queues.fragmenting()
    platforms = []
    for pool in planner.pools.values():
        balances = _balances(pool, held.get(pool, {}), state)
        shapes = [_shape(pool, pods) for pods in sizes.get(pool, {}).values()]
        shapes.sort(key=lambda shape: (shape.per_node is None, shape.per_node or 0))
        platforms.append(PlatformFit(pool, balances, shapes, pool in at_risk))
    unplaced = [pod for seen, pods in alike.items() if not _runs(seen) or not planner.described for pod in pods]
    return Survey(environment, platforms, unplaced)


def in_order(resources: set[str], pool: Pool) -> list[str]:
    """GPUs and other devices, then cpu, memory and the rest."""
    rank = {pool.platform.gpu_resource: 0, "cpu": 2, "memory": 3}
    return sorted(resources, key=lambda name: (rank.get(name, 1 if names.is_extended_resource(name) else 4), name))


def _runs(seen: Verdict) -> bool:
    has_node = bool(seen.taking) and (seen.pinned or not seen.missed)
    return has_node and not (seen.admission and seen.admission.uncovered)


def _balances(pool: Pool, held: Amounts, state: DesiredState) -> list[Balance]:
    promised = state.derived(promises).get(pool.flavor, {})
    return [
        Balance(
            name,
            pool.capacity(name),
            held.get(name, ZERO),
            {f"{each.obj.kind}/{each.name}": amount for each, amount in promised.get(name, {}).items() if each.obj},
        )
        for name in in_order({*(name for name, amount in pool.node.items() if amount), *promised, *held}, pool)
    ]


def _shape(pool: Pool, pods: list[Pod]) -> Shape:
    requests = {name: pods[0].requests[name] for name in in_order(set(pods[0].requests), pool)}
    count = pool.per_node(requests)
    if count is None:
        return Shape(requests, pods, None, None, {})
    rooms = {name: room for name in requests if (room := pool.room(name)) is not None and requests[name] > ZERO}
    limit = next((name for name, room in rooms.items() if room // requests[name] == count), "pods")
    left = {name: pool.node[name] - requests.get(name, ZERO) * count for name in in_order(set(pool.node), pool)}
    return Shape(requests, pods, count, limit, {name: n for name, n in left.items() if n and name != "pods"})
