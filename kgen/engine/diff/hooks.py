"""What diff asks of the part `impact` of each system. All are optional, and exactly one system has a `Syncer`.

explain(comparison)                         adds its words to the pairs
at_commit(pairs, committed, build, notes)   adds the pairs of what a sync sets without applying it,
in_cluster(pairs, objects, live)            against a commit and against a cluster
default_of(kind, path)                      a default that a row of `Kind.defaults` cannot state, or None
FOLDERS                                     a Folder for each that it writes in rendered/
MARKS                                       labels and annotations that its controllers write
UNREAD                                      (ConfigMap, key) for each key that is only a comment
UNSYNCED                                    kinds that may have an environment's labels, and that no sync prunes
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from kgen.core.findings import KeyPath
from kgen.core.objects import Json, Object
from kgen.core.systems import parts

if TYPE_CHECKING:
    from kgen.build import Build
    from kgen.engine.diff.committed import Committed
    from kgen.engine.diff.live import Live
    from kgen.engine.diff.pairs import Pair


class Folder(NamedTuple):
    """Files that no sync of cluster/ applies."""

    origin: Callable[[str], KeyPath]  # of each of its entries, in kgen.yaml
    impact: str = ""  # what it takes for them to have effect
    content: Callable[[list[Json]], Json] = lambda found: found[0] if len(found) == 1 else {"documents": found}
    repeated_in: Callable[[str], str] = lambda path: ""  # another file, whose change stands for this one's


class Syncer(Protocol):
    """What applies an environment's objects, and prunes them. It is made from the Config."""

    appliers: tuple[str, ...]  # every field manager that a sync may go by
    managers: tuple[str, ...]  # those that this environment's may
    shared_marks: tuple[str, ...]  # annotations that show a sync of a shared object
    namespace: str | None  # of objects that name none

    def labels(self, environment: str) -> dict[str, str]:
        """Those of each object that it owns."""

    def sent(self, obj: Object, stored: Json, live: Live) -> Object:
        """With what it adds on the way."""

    def undoes_kubectl(self, manager: str, stored: Json) -> bool:
        """Whether an apply by this manager also drops the fields that kubectl set."""

    def keeps(self, body: Json, has_owner: bool) -> bool:
        """Whether an object stays when it leaves git."""

    def explain_owners(self, pairs: list[Pair], build: Build, live: Live) -> None:
        """What follows where something else applied an object last."""

    def renamed(self, pairs: list[Pair], old: Committed) -> None:
        """What follows from the environment's new name."""

    def removed(self, pairs: list[Pair], old: Committed) -> str:
        """What follows from the environment's removal, and a note that says so."""


@cache
def hooks(name: str) -> list[Any]:
    return [getattr(part, name) for part in parts("impact") if hasattr(part, name)]


@cache
def union(name: str) -> frozenset[Any]:
    return frozenset().union(*hooks(name))
