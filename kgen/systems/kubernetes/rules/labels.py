"""Labels, label selectors and tolerations, wherever they stand. Kueue's rules use these too."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from kgen.core import names
from kgen.core.findings import KeyPath, Place, Problem, error
from kgen.core.objects import Json, entries, mapping, sequence, text
from kgen.core.words import listing, suggest
from kgen.engine.check.wording import as_key, shown

Locate = Callable[..., Place]
EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
LABEL_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")

is_key = lru_cache(maxsize=4096)(names.is_label_key)
is_value = lru_cache(maxsize=4096)(names.is_label_value)


def is_placeholder(value: object) -> bool:
    """Katib and KFP fill these in before the pod is made."""
    return isinstance(value, str) and ("${trial" in value or "{{$" in value)


def not_a_string(place: Place, value: object, what: str) -> Problem:
    help = "write one value, in quotes" if isinstance(value, dict | list) else "put it in quotes, as it is written"
    return error("kubernetes/not-a-string", place, f"{what} must be a string, and is {shown(value)}", help)


def invalid_key(place: Place, key: object) -> Problem:
    help = (
        "write [DOMAIN/]NAME, where NAME is at most 63 letters, digits, -, _ and ., with a letter or digit at each end"
    )
    return error("kubernetes/invalid-key", place, f"{shown(key)} is not a valid Kubernetes key", help)


def label_value(value: object, at: Locate, path: KeyPath) -> Iterator[Problem]:
    if value is not None and not isinstance(value, str):
        yield not_a_string(at(*path), value, "a label's value")
    elif value and not is_value(value) and not is_placeholder(value):
        help = "use at most 63 letters, digits, -, _ and ., with a letter or digit at each end"
        yield error("kubernetes/invalid-label-value", at(*path), f"{shown(value)} is not a valid label value", help)


def labels(written: Json, at: Locate, path: KeyPath) -> Iterator[Problem]:
    for key, value in written.items():
        if not is_key(key):
            yield invalid_key(as_key(at(*path, key)), key)
        if not (isinstance(value, str) and is_value(value)):
            yield from label_value(value, at, (*path, key))


def selector(written: Any, at: Locate, path: KeyPath) -> Iterator[Problem]:
    yield from labels(mapping(written, "matchLabels"), at, (*path, "matchLabels"))
    for index, condition in entries(written, "matchExpressions"):
        yield from requirement(condition, at, (*path, "matchExpressions", index), LABEL_OPERATORS)


def requirement(
    condition: Json, at: Locate, path: KeyPath, operators: tuple[str, ...], any_value: bool = False
) -> Iterator[Problem]:
    operator, values = text(condition, "operator"), sequence(condition, "values")
    if not is_key(text(condition, "key")):
        yield invalid_key(at(*path, "key"), condition.get("key", ""))
    if operator not in operators:
        message = f"{shown(condition.get('operator', ''))} is not an operator of this selector"
        yield error("kubernetes/invalid-selector", at(*path, "operator"), message, suggest(operator, operators))
    elif not (len(values) == 1 if operator in ("Gt", "Lt") else bool(values) == (operator in ("In", "NotIn"))):
        wanted = {"In": "at least one value", "NotIn": "at least one value", "Gt": "one value", "Lt": "one value"}
        message = f"the operator {operator} takes {wanted.get(operator, 'no values')}, and has {len(values)}"
        yield error("kubernetes/invalid-selector", at(*path, "values"), message, "change the operator or the values")
    for index, value in enumerate(values):
        if not isinstance(value, str) or not (any_value or is_value(value)):
            yield from label_value(value, at, (*path, "values", index))


def selects(written: Json, known: Json) -> bool:
    """Whether a valid label selector takes something with exactly these labels."""
    if any(known.get(key) != value for key, value in mapping(written, "matchLabels").items()):
        return False
    return all(meets(condition, known) for _, condition in entries(written, "matchExpressions"))


def meets(condition: Json, known: Json) -> bool:
    key, operator = text(condition, "key"), text(condition, "operator")
    if operator in ("In", "NotIn"):
        return (key in known and known[key] in sequence(condition, "values")) == (operator == "In")
    return operator not in ("Exists", "DoesNotExist") or (key in known) == (operator == "Exists")


def toleration(written: Json, at: Locate, path: KeyPath) -> Iterator[Problem]:
    key, operator, effect = written.get("key"), written.get("operator") or "Equal", written.get("effect")
    if key and not (isinstance(key, str) and is_key(key)):
        yield invalid_key(at(*path, "key"), key)
    if operator not in ("Equal", "Exists"):
        fault = "operator", f"{shown(operator)} is not a toleration's operator", "use Equal or Exists"
    elif not key and operator == "Equal":
        fault = "operator", "a toleration without a key must have the operator Exists", "add a key, or operator: Exists"
    elif operator == "Exists" and written.get("value"):
        fault = "value", "a toleration with the operator Exists cannot have a value", "remove it, or use Equal"
    elif effect and effect not in EFFECTS:
        fault = "effect", f"{shown(effect)} is not a taint's effect", f"use {listing(EFFECTS, 'or')}"
    elif written.get("tolerationSeconds") is not None and effect != "NoExecute":
        fault = "tolerationSeconds", "tolerationSeconds needs the effect NoExecute", "remove it, or set that effect"
    else:
        return
    yield error("kubernetes/invalid-toleration", at(*path, fault[0]), fault[1], fault[2])
