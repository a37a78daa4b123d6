"""The written environment's findings, moved to the lines of the input that they come from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kgen.build import Build
from kgen.core.findings import At, KeyPath, Location, Place, Problem
from kgen.core.objects import Object
from kgen.engine.importing.cleaning import where

_Key = tuple[int, KeyPath]  # a file's document, by its id, and a path in it


def traced(build: Build, inputs: Sequence[Object]) -> Iterator[Problem]:
    """Errors and warnings. Each also says where it is in the environment, which is where to correct it from now on."""
    problems = [problem for problem in build.problems if problem.severity != "note"]
    fields = _fields(build, inputs) if problems else {}

    def in_input(at: At) -> Location | None:
        if isinstance(at, Location):
            return None
        path, source, _ = at if isinstance(at, Place) else Place(at)
        for length in range(len(path), -1, -1):
            if found := fields.get((id(source), path[:length])):
                return where(found[0], *found[1], *path[length:])
        return None

    for problem in problems:
        if line := in_input(problem.at):
            notes = ((text, in_input(at) or at) for text, at in problem.notes)
            yield problem._replace(at=line, notes=(*notes, ("in the environment it is", problem.at)))
        else:
            yield problem


def _fields(build: Build, inputs: Sequence[Object]) -> dict[_Key, tuple[Object, KeyPath]]:
    """Origins the other way round: from a place in the environment to a field of an input object."""
    by_identity = {obj.identity: obj for obj in inputs if obj.source}
    fields: dict[_Key, tuple[Object, KeyPath]] = {}
    for rendered in build.objects:
        if obj := by_identity.get(rendered.identity):
            # Where one place gives several fields, the rest of a path most often continues the deepest.
            for path, origin in sorted(rendered.origins.items(), key=lambda item: -len(item[0])):
                fields.setdefault((id(rendered.source), origin), (obj, path))
    return fields
