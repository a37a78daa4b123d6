"""From laid files to the model, reporting every mistake and carrying on without it."""

from __future__ import annotations

from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kgen.core.findings import KeyPath, Problem
from kgen.core.objects import Json
from kgen.core.words import nearest
from kgen.model.config import Config
from kgen.model.messages import explain, path_of


class Validated(NamedTuple):
    config: Config
    problems: list[Problem]
    removed: set[KeyPath]  # what was taken out to get a valid model; later findings there may be mere consequences


def validate(data: Json) -> Validated:
    problems: list[Problem] = []
    removed: set[KeyPath] = set()
    while True:
        try:
            return Validated(Config.model_validate(data, context=data), problems, removed)
        except ValidationError as invalid:
            errors = invalid.errors(include_url=False)
        problems = problems or _causes([explain(details) for details in errors], errors)
        paths = {path_of(details) for details in errors}
        removed |= paths - {("apiVersion",)}
        data = _without(data, [path for path in paths if path != ("apiVersion",)]) | {"apiVersion": "kgen/v1"}


def _causes(problems: list[Problem], errors: list[ErrorDetails]) -> list[Problem]:
    """A slip in the key `platforms` is one mistake, however many entries name a platform."""
    if any(len(details["loc"]) == 1 and nearest(str(details["loc"][0]), ["platforms"]) for details in errors):
        return [problem for problem in problems if problem.code != "input/unknown-platform"]
    return problems


def _without(value: Json, paths: list[KeyPath]) -> Json:
    """A copy without these paths. A list goes whole, and so does a map that lacks a key which it needs."""
    below: dict[Any, list[KeyPath]] = {}
    for path in paths:
        below.setdefault(path[0], []).append(path[1:])
    kept = dict(value)
    for key, rests in below.items():
        child = kept[key]
        if isinstance(child, dict) and all(rest and rest[0] in child for rest in rests):
            kept[key] = _without(child, rests)
        else:
            del kept[key]
    return kept


def defaults(cluster: Any = None) -> Config:
    """A kgen.yaml that has at most `cluster`."""
    return validate({"apiVersion": "kgen/v1", "cluster": cluster})[0]
