"""JSON Schema's keywords, where Kubernetes adds one or reads one in its own way."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft4Validator, ValidationError, validators
from referencing import Registry

from kgen.core.objects import Json
from kgen.engine.schemas.formats import is_in_format

LIST_TYPE = "x-kubernetes-list-type"
INT32 = range(-(2**31), 2**31)


class Unreadable(ValidationError):
    """A pattern that could not be matched here: neither a pass nor a fault."""


def validator_for(schema: Json) -> Any:
    """With an empty registry, no `$ref` is ever fetched."""
    return _Validator({key: value for key, value in schema.items() if key != "$schema"}, registry=Registry())


@cache
def go_pattern(pattern: str) -> Any:
    """Go's regular expressions are RE2's. None for one that RE2 refuses, and where RE2 has no build."""
    try:
        import re2
    except ImportError:
        return None
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error:
        return None


def _pattern(validator: Any, pattern: str, value: Any, schema: Json) -> Iterator[ValidationError]:
    if isinstance(value, str):
        if not (compiled := go_pattern(pattern)):
            yield Unreadable(pattern)
        elif not compiled.search(value.encode(errors="replace")):
            yield ValidationError(pattern)


def _format(validator: Any, name: str, value: Any, schema: Json) -> Iterator[ValidationError]:
    if isinstance(value, str) and not is_in_format(value, name):
        yield ValidationError(name)
    if name == "int32" and isinstance(value, int) and int(value) not in INT32:
        yield ValidationError(name)


def _list_type(validator: Any, list_type: str, value: Any, schema: Json) -> Iterator[ValidationError]:
    if list_type not in ("set", "map") or not isinstance(value, list) or len(value) < 2:
        return
    keys, seen = schema.get("x-kubernetes-list-map-keys", ()), set()
    for index, item in enumerate(value):
        if list_type == "map" and not isinstance(item, dict):
            continue
        identity = json.dumps({key: item.get(key) for key in keys} if list_type == "map" else item, sort_keys=True)
        if identity in seen:
            yield ValidationError(identity, path=[index])
        seen.add(identity)


_Validator: Any = validators.extend(  # type: ignore[no-untyped-call]
    Draft4Validator, {"pattern": _pattern, "format": _format, LIST_TYPE: _list_type}
)
