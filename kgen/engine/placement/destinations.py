"""Where a pod can run, in short."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from kgen.core import names
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod
from kgen.engine.placement.pools import Pool
from kgen.engine.placement.selectors import Constraints
from kgen.engine.placement.verdicts import Verdict, verdict


class Destinations(NamedTuple):
    platforms: tuple[str, ...]  # keys of the platforms that can take it
    architectures: tuple[str, ...]  # those that it may run on, as far as they are known; sorted
    unknown_architecture: bool  # it may also run on a node whose architecture is not known


def destinations(pod: Pod, state: DesiredState) -> Destinations:
    return summary(verdict(pod, state))


def summary(seen: Verdict) -> Destinations:
    """A pod that nothing takes has the architectures of the platforms that it names."""
    return _summary(seen.constraints, seen.likely, tuple(seen.asked) if seen.pinned else ())


@lru_cache(maxsize=512)
def _summary(constraints: Constraints, likely: tuple[Pool, ...], named: tuple[Pool, ...]) -> Destinations:
    labels = [pool.labels for pool in likely or named] or [{}]
    found = [constraints.values_of(names.ARCH_LABEL, each) for each in labels]
    known = sorted({arch for each in found for arch in each or ()})
    return Destinations(tuple(pool.key for pool in likely if pool.key), tuple(known), None in found)
