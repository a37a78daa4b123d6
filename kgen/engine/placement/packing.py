"""How many nodes some pods need, given that none can span two."""

from __future__ import annotations

from collections.abc import Mapping


def least_nodes(pods: Mapping[int, int], room: int) -> int:
    """A bound that no placement beats, for counts of pods by their size. No size may be above `room`.

    A pod of more than half a node shares it with no other such pod. The smaller ones, from each size up, must go in the
    gaps beside those or on further nodes, both by their number and by their sum.
    """
    gaps = {room - size: count for size, count in pods.items() if 2 * size > room}
    further = 0
    for least in (size for size in pods if 2 * size <= room):
        small = {size: count for size, count in pods.items() if least <= size and 2 * size <= room}
        number = sum(small.values()) - sum(gap // least * count for gap, count in gaps.items())
        amount = sum(size * count for size, count in small.items())
        amount -= sum(gap * count for gap, count in gaps.items() if gap >= least)
        further = max(further, -(-number // (room // least)), -(-amount // room))
    return sum(gaps.values()) + further
