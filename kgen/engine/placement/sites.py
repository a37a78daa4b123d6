"""The scheduler's side of a verdict. It is shared by pods whose sizes no node can tell apart."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from kgen.core.workloads import Amounts
from kgen.engine.placement.pools import Pool, Refusal
from kgen.engine.placement.queues import Flavor
from kgen.engine.placement.selectors import Constraints, equalities


class Sites:
    """Which of some pools take a pod."""

    def __init__(self, asked: list[Pool], pinned: bool, constraints: Constraints, requests: Amounts) -> None:
        self.pinned = pinned
        self.constraints = constraints
        self.refusals: dict[Pool, Refusal | None] = {pool: pool.refusal(constraints, requests) for pool in asked}
        self.fitting = [pool for pool, refusal in self.refusals.items() if refusal is None]
        self._under: dict[tuple[Flavor, Constraints], list[Pool]] = {}

    @cached_property
    def proven(self) -> frozenset[Pool]:
        """Those that state every label that the pod asks for."""
        return frozenset(pool for pool in self.fitting if self.constraints.prove(pool.labels))

    def under(self, flavor: Flavor, own: Constraints) -> list[Pool]:
        """Those that still take it once its queue has added the flavor's labels and tolerations to `own`."""
        if (flavor, own) not in self._under:
            admitted = own.tolerating(flavor.tolerations)._replace(selector=own.selector + equalities(flavor.labels))
            self._under[flavor, own] = [
                pool
                for pool in self.fitting
                if self._serves(flavor, pool) and admitted.allow(pool.labels) and not admitted.untolerated(pool.taints)
            ]
        return self._under[flavor, own]

    def _serves(self, flavor: Flavor, pool: Pool) -> bool:
        """Platforms are different kinds of node, unless the labels of one include the other's."""
        if flavor.pool is None or flavor.pool is pool or not flavor.pool.is_described:
            return True
        theirs, ours = flavor.labels.items(), pool.labels.items()
        return theirs <= ours or (self.pinned and ours <= theirs)


class Sizes:
    """The sizes of all the nodes, by resource."""

    def __init__(self, pools: Iterable[Pool]) -> None:
        found: dict[str, set[int]] = {}
        for pool in pools:
            for name, room in pool.node.items():
                found.setdefault(name, {0}).add(room.nanos)
        self._steps = {name: sorted(sizes) for name, sizes in found.items()}

    def grade(self, requests: Amounts) -> tuple[tuple[str, int], ...]:
        """Requests of one grade are too large for the same nodes."""
        return tuple((name, bisect_left(self._steps.get(name, (0,)), n.nanos)) for name, n in requests.items())
