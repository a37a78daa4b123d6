"""Whether the installed KFP reads each field. The CRD takes any, and then the run fails or the field is lost."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from kgen.core.findings import KeyPath, Problem, error, warning
from kgen.core.objects import Json, Object
from kgen.core.versions import Version
from kgen.core.words import listing, suggest
from kgen.engine.check.wording import as_key, only_if, shown
from kgen.model.base import camel
from kgen.systems.kfp import NEWEST
from kgen.systems.kfp.checks.fields import ANY_KEY, ONE_OF, PIPELINE_VERSION, Since
from kgen.systems.kfp.checks.releases import too_new

# For each type: what to call it, the types of JSON that it takes, and the text that it also takes.
_TYPES: dict[type, tuple[str, tuple[type, ...], str | None]] = {
    str: ("text", (str,), None),
    bool: ("true or false", (bool,), None),
    int: ("a whole number", (int,), r"-?[0-9]+"),
    float: ("a number", (int, float), r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?"),
    timedelta: ("seconds, such as 30s", (), r"-?[0-9]+(\.[0-9]{1,9})?s"),
    dict: ("a map", (dict,), None),
    list: ("a list", (list,), None),
}


def check(obj: Object, version: Version) -> Iterator[Problem]:
    return _Reader(obj, version).value(obj.body, PIPELINE_VERSION, ())


class _Reader:
    """Reads as protobuf's JSON parser does."""

    def __init__(self, obj: Object, version: Version) -> None:
        self.obj = obj
        self.version = version

    def value(self, value: Any, shape: Any, path: KeyPath) -> Iterator[Problem]:
        if value is None or shape is object:
            return
        if isinstance(shape, Since):
            yield from self._release(shape.version, path)
            shape = shape.shape
        if isinstance(shape, frozenset):
            if type(value) is not int and not (isinstance(value, str) and value in shape):
                yield self._invalid(path, f"{path[-1]} cannot be {shown(value)}", suggest(str(value), sorted(shape)))
            return
        noun, types, spelling = _TYPES[shape if isinstance(shape, type) else type(shape)]
        if not (type(value) in types or (spelling and isinstance(value, str) and re.fullmatch(spelling, value))):
            name = next(part for part in reversed(path) if isinstance(part, str))
            help = "put it in quotes" if shape is str and not isinstance(value, dict | list) else f"write {noun}"
            yield self._invalid(path, f"{name} takes {noun}, not {shown(value)}", help)
        elif isinstance(shape, list):
            for index, item in enumerate(value):
                yield from self.value(item, shape[0], (*path, index))
        elif isinstance(shape, dict):
            yield from self._message(value, shape, path)

    def _message(self, value: Json, shape: Json, path: KeyPath) -> Iterator[Problem]:
        for key, item in value.items():
            if ANY_KEY in shape or (key in shape and key != ONE_OF):
                yield from self.value(item, shape.get(ANY_KEY) or shape[key], (*path, key))
                continue
            at = as_key(self.obj.at(*path, key))
            if "_" in key and camel(key) in shape and camel(key) not in value and len(path) > 1:
                message = f"not checked: {key}, which KFP takes for {camel(key)}"
                yield warning("pipeline/not-checked", at, message, f"write {camel(key)}")
            else:
                help = suggest(key, (name for name in shape if name != ONE_OF))
                problem = error("pipeline/invalid-ir", at, f"KFP has no field {key} here", help)
                yield only_if(self.version <= NEWEST, problem)
        if len(rivals := [key for key in shape.get(ONE_OF, ()) if value.get(key) is not None]) > 1:
            help = "keep one; in a patch, null removes the other"
            yield self._invalid((*path, rivals[-1]), f"KFP takes only one of {listing(rivals)}", help)

    def _release(self, first: Version | None, path: KeyPath) -> Iterator[Problem]:
        if first is None:
            message = f"KFP cannot carry {path[-1]}: its backend never reads it"
            problem = error("pipeline/kfp-cannot-carry", as_key(self.obj.at(*path)), message, "remove it")
            yield only_if(self.version <= NEWEST, problem)
        elif self.version < first:
            yield too_new(self.obj.at(*path), str(path[-1]), first, self.version)

    def _invalid(self, path: KeyPath, message: str, help: str) -> Problem:
        return error("pipeline/invalid-ir", self.obj.at(*path), message, help)
