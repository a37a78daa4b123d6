"""A CRD's CEL rules, as they are evaluated when an object is created."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from kgen.core.findings import Problem, error, note
from kgen.core.objects import Json, Object, mapping, text
from kgen.engine.schemas.decode import Site, field_schema, item_schema
from kgen.engine.schemas.messages import subject
from kgen.engine.schemas.strict import RULES

_STRINGS = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_OLD_SELF = re.compile(r"(?<![.\w])oldSelf\b")
_MISSING_KEY = re.compile(r'NOT_FOUND: Key not found in map : "(.*)"')
_FIELD_PATH = re.compile(r"\.([^.\[]+)|\['([^']*)'\]")
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_RESERVED = re.compile(
    "true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void"
    "|while"
)


class Failure(NamedTuple):
    """Why an expression has no value."""

    why: str


def rule_problems(obj: Object, site: Site, unchecked: set[str]) -> Iterator[Problem]:
    """`unchecked` holds the rules that have had their note, so that each has one."""
    rules = [
        rule for rule in site.schema.get(RULES, ()) if rule.get("optionalOldSelf") or not _is_transition(rule["rule"])
    ]
    data = _typed(site.value, site.schema) if rules else None
    for rule in rules:
        source = " ".join(rule["rule"].split())
        result = _evaluate(rule["rule"], data)
        if result is True:
            continue
        name, help = subject(obj, site.path), f"make this rule of its CRD hold: {source}"
        if result is False:
            said = _evaluate(rule["messageExpression"], data) if "messageExpression" in rule else None
            message = said if isinstance(said, str) and said else text(rule, "message") or "a rule of its CRD fails"
            inner = [dotted or quoted for dotted, quoted in _FIELD_PATH.findall(text(rule, "fieldPath"))]
            yield error("schema/cel-rule", obj.at(*site.path, *inner), f"{name} is refused: {message}", help)
        elif isinstance(result, Failure) and (missing := _MISSING_KEY.match(result.why)):
            message = f"{name} is refused: a rule of its CRD reads {missing[1]}, which is not set"
            yield error("schema/cel-rule", obj.at(*site.path), message, help)
        elif source not in unchecked:
            unchecked.add(source)
            why = result.why if isinstance(result, Failure) else "it gives neither true nor false"
            message = f"a CEL rule of {obj.kind} was not checked ({why}): {source}"
            yield note("schema/rule-not-checked", obj.at(*site.path), message, "`kgen diff --server` asks the cluster")


@cache
def _is_transition(rule: str) -> bool:
    """Such a rule compares with the stored object, and is not run on a new one."""
    return bool(_OLD_SELF.search(_STRINGS.sub("", rule)))


def _evaluate(expression: str, data: Any) -> Any:
    program = _compile(expression)
    if isinstance(program, Failure):
        return program
    try:
        result = program.eval(data={"self": data})
    except (RuntimeError, UnicodeError) as cause:
        return Failure(str(cause))
    return Failure(str(result.value())[:200]) if result.type().name() == "ERROR" else result.plain_value()


@cache
def _compile(expression: str) -> Any:
    try:
        from kgen.engine.schemas.cel_library import ENVIRONMENT
    except ImportError:
        return Failure("cel-expr-python is not installed")
    if _is_transition(expression):
        expression = f"cel.bind(oldSelf, optional.none(), {expression}\n)"
    try:
        return ENVIRONMENT.compile(expression)
    except RuntimeError as cause:
        return Failure(re.sub(r"^.*?<input>:\d+:\d+: | \(in container.*", "", str(cause).partition("\n")[0]))


def _typed(value: Any, schema: Json) -> Any:
    """A value as rules see it: with escaped field names, no null fields, and the types that its schema gives."""
    if isinstance(value, dict):
        fields = {key: _typed(item, field_schema(schema, key)) for key, item in value.items()}
        if not (known := mapping(schema, "properties")):
            return fields
        return {name: item for key, item in fields.items() if key in known and item is not None for name in _names(key)}
    if isinstance(value, list):
        return [_typed(item, item_schema(schema)) for item in value]
    if isinstance(value, int) and schema.get("type") in ("number", ["number", "null"]):
        return float(value)
    if isinstance(value, str) and (read := _READERS.get(text(schema, "format"))):
        try:
            return read(value)
        except (ValueError, OverflowError, ImportError):
            return value
    return value


@cache
def _names(key: str) -> tuple[str, ...]:
    if _RESERVED.fullmatch(key):
        return key, f"__{key}__"
    return (re.sub(r"__|[-./]", lambda match: _ESCAPES[match[0]], key),)


def _duration(written: str) -> Any:
    """The library takes durations and times only as protobuf's messages."""
    from google.protobuf.duration_pb2 import Duration

    if isinstance(parsed := _evaluate("duration(self)", written), Failure):
        return written
    duration = Duration()
    duration.FromTimedelta(parsed)
    return duration


def _timestamp(written: str) -> Any:
    from google.protobuf.timestamp_pb2 import Timestamp

    timestamp = Timestamp()
    timestamp.FromDatetime(datetime.fromisoformat(written.upper()))
    return timestamp


_READERS: dict[str, Callable[[str], Any]] = {
    "byte": base64.b64decode,
    "duration": _duration,
    "date": _timestamp,
    "date-time": _timestamp,
}
