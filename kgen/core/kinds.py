"""What is true of a kind of object: one row of a system's table."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from kgen.objects import Object

if TYPE_CHECKING:
    from kgen.core.scene import Scene
    from kgen.core.workloads import Workload

ANY = "*"  # for a kind, in the row that holds for the rest of its group


class Kind(NamedTuple):
    workloads: Callable[[Object, Scene], Iterable[Workload]] | None = None  # what it runs
