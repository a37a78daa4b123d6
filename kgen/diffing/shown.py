"""Pairs as the Changes that formatters see."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kgen.diffing.changes import FILE, Change
from kgen.diffing.compare import Field, written_path
from kgen.diffing.normal import normalise
from kgen.diffing.pairs import Pair
from kgen.diffing.versions import VERSION
from kgen.findings import At, Location

if TYPE_CHECKING:
    from kgen.build import Build


def shown(pairs: list[Pair], build: Build | None) -> list[Change]:
    changes = []
    for pair in pairs:
        if action := pair.action:
            location, fields = _located(pair, build)
            changes.append(Change(action, pair.identity, fields, tuple(sorted(set(pair.impacts))), location))
    return sorted(changes, key=lambda change: (change.rank, change.identity[1:]))


def _located(pair: Pair, build: Build | None) -> tuple[Location | None, tuple[Field, ...]]:
    """A change is where its first field is. The text of the line is dropped, as it may hold a Secret's value."""
    obj = pair.after
    if not obj or not build or not (obj.origins[()] or obj.source):
        return None, tuple(pair.fields)

    def locate(at: At) -> Location:
        return build.locate(at)._replace(text="")

    normal = normalise(obj.body) if pair.fields else {}
    outlined = pair.identity.kind == FILE or (pair.kind == VERSION and not pair.before)
    fields = tuple(
        field._replace(location=locate(obj.at(*(field.keys if outlined else written_path(normal, field.keys)))))
        for field in pair.fields
    )
    return fields[0].location if fields else locate(obj.at()._replace(key=True)), fields
