"""What is true of a kind of object: one row of a system's table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from kgen.core.objects import Identity, Json, Object

if TYPE_CHECKING:
    from kgen.core.state import DesiredState
    from kgen.core.workloads import Workload

ANY = "*"  # for a kind, in the row that holds for the rest of its group


class Wave(IntEnum):
    """The order in which objects are synced. Each wave needs only those before it, and has a folder under cluster/."""

    NAMESPACES = 0
    KNATIVE = 1
    KUEUE = 2
    MANIFESTS = 3
    PIPELINES = 4
    PIPELINE_VERSIONS = 5
    EXPERIMENTS = 6
    SERVICES = 7  # last, since one that is not ready holds back every later wave

    @property
    def folder(self) -> str:
        return self.name.lower().replace("_", "-")


class Frozen(NamedTuple):
    """Fields that an API server or a webhook will not let change."""

    paths: tuple[str, ...]  # as diff spells them, each with all below it; .* is any key, [*] any item
    first: str = ""  # what to do before the object is deleted
    when: Callable[[Json], object] = bool  # of the stored object
    but: tuple[str, ...] = ()
    unless: Callable[[Json, Json], object] = lambda stored, wanted: False  # whether this change to them is allowed
    optional: bool = False  # each may still be added or removed whole, as under a CRD's `self == oldSelf`
    instead: str = ""  # a way to make the change without deleting the object


class Kind(NamedTuple):
    workloads: Callable[[Object, DesiredState], Iterable[Workload]] | None = None  # what it runs
    # A released kind's wave never changes, as Flux deletes an object that leaves a folder.
    wave: Wave = Wave.MANIFESTS
    is_setting: bool = False  # pods may need it, and its health waits for none of them
    holds: str = ""  # the data or history that would go with it, so that no sync may prune it
    owner: Callable[[Json], Identity] | None = None  # what a webhook makes its owner, so that it goes with that
    frozen: tuple[Frozen, ...] = ()
    # What a server or a webhook fills in, by the name of the map, or of the list, that holds the field.
    defaults: Mapping[str, Mapping[str, Any]] = {}
    filled_in: tuple[str, ...] = ()  # what its CRD requires and a webhook writes first; dotted, through any lists
    # The body as the cluster gives it back, when asked for an apiVersion. It leaves its argument alone.
    canonical: Callable[[Json, str], Json] | None = None
    aliases: Mapping[str, tuple[str, ...]] = {}  # by field, the names that an older manifest may have applied it under
