"""Where a pod can run, in short."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from kgen import names
from kgen.checking.placement.outlook import Outlook, outlook
from kgen.checking.placement.pools import Pool
from kgen.checking.placement.selectors import Constraints
from kgen.core.scene import Scene
from kgen.core.workloads import Pod


class Landing(NamedTuple):
    platforms: tuple[str, ...]  # keys of the platforms that can take it
    architectures: tuple[str, ...]  # those that it may run on, as far as they are known; sorted
    unknown_architecture: bool  # it may also run on a node whose architecture is not known


def landing(pod: Pod, scene: Scene) -> Landing:
    return summary(outlook(pod, scene))


def summary(seen: Outlook) -> Landing:
    """A pod that nothing takes has the architectures of the platforms that it names."""
    return _summary(seen.constraints, seen.likely, tuple(seen.asked) if seen.pinned else ())


@lru_cache(maxsize=512)
def _summary(constraints: Constraints, likely: tuple[Pool, ...], named: tuple[Pool, ...]) -> Landing:
    labels = [pool.labels for pool in likely or named] or [{}]
    found = [constraints.values_of(names.ARCH_LABEL, each) for each in labels]
    known = sorted({arch for each in found for arch in each or ()})
    return Landing(tuple(pool.key for pool in likely if pool.key), tuple(known), None in found)
