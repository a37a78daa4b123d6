"""Where a pod can run."""

from __future__ import annotations

from typing import NamedTuple

from kgen import names
from kgen.check.placement.pools import pools
from kgen.check.placement.selectors import Constraints
from kgen.check.scene import Scene
from kgen.pods import Pod


class Landing(NamedTuple):
    platforms: tuple[str, ...]  # keys of the platforms that can take it
    architectures: tuple[str, ...]  # those that it may run on, as far as they are known; sorted
    unknown_architecture: bool  # it may also run on a node whose architecture is not known


def landing(pod: Pod, scene: Scene) -> Landing:
    constraints, everything = Constraints.of(pod.spec), scene.derived(pools)
    asked = [everything[key] for key in pod.platforms] or [pool for pool in everything.values() if pool.is_described]
    taking = [pool for pool in asked if not pool.refusal(constraints, pod.requests)]
    labels = [pool.labels for pool in taking or (asked if pod.platforms else ())] or [{}]
    found = [constraints.values_of(names.ARCH_LABEL, each) for each in labels]
    known = sorted({arch for each in found for arch in each or ()})
    return Landing(tuple(pool.key for pool in taking), tuple(known), None in found)
