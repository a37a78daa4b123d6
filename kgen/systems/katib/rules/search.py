"""The search space."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator

from kgen.core.findings import Place, Problem, error, warning
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.versions import Version
from kgen.core.words import suggest
from kgen.engine.check.wording import as_key, shown, spelling
from kgen.systems.katib.trials import JOB

RANGES, LISTS = ("int", "double"), ("categorical", "discrete")
_DISTRIBUTIONS = ("uniform", "logUniform", "normal", "logNormal", "unknown")
_DISTRIBUTIONS_SINCE = Version(0, 18)
_BOUNDS = ("min", "max", "step")


def number(written: str, kind: str) -> float | None:
    """The value as a suggestion service reads it for an int or a double, or None where it cannot."""
    try:
        value = float(int(written)) if kind == "int" else float(written)
    except (ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


def check(obj: Object, state: DesiredState) -> Iterator[Problem]:
    searched = sequence(obj.body, "spec", "parameters")
    at = as_key(obj.at("spec", "parameters"))
    if bool(searched) == (dig(obj.body, "spec", "nasConfig") is not None):
        message = "an Experiment has parameters or nasConfig, not both" if searched else "there is nothing to search"
        add = spelling(at, "add `search`, such as {lr: {min: 0.01, max: 0.1}}", "add parameters, or nasConfig")
        yield error("katib/invalid-search", at, message, "remove one" if searched else add)
    seen = set()
    for index, parameter in entries(searched):
        at, name = obj.at("spec", "parameters", index), text(parameter, "name")
        if not name or name in seen:
            message = f"{name} is searched twice" if name else "this parameter has no name"
            yield error("katib/invalid-search", at, message, "give each parameter a name of its own")
        seen.add(name)
        yield from _parameter(obj, index, parameter, state)


def _parameter(obj: Object, index: int, parameter: Json, state: DesiredState) -> Iterator[Problem]:
    name, kind, space = text(parameter, "name"), text(parameter, "parameterType"), mapping(parameter, "feasibleSpace")
    at = obj.at("spec", "parameters", index, "feasibleSpace")
    if kind in RANGES:
        faults = _range_faults(kind, space)
    elif kind in LISTS:
        faults = _list_faults(kind, space)
    else:
        at = obj.at("spec", "parameters", index)
        faults = iter([("parameterType", f"has the type {kind!r}", suggest(kind, (*RANGES, *LISTS)))])
    for key, fault, help in faults:
        yield error("katib/invalid-parameter", at / key, f"{name} {fault}", help)
    if distribution := text(space, "distribution"):
        yield from _distribution(name, distribution, at / "distribution", state)
    if dig(obj.body, *JOB) is not None:
        for position, value in enumerate(sequence(space, "list")):
            yield from _pasted(value, obj.at("spec", "parameters", index, "feasibleSpace", "list", position))


def _range_faults(kind: str, space: Json) -> Iterator[tuple[str, str, str]]:
    if sequence(space, "list"):
        yield "list", f"is a range of {kind}s, and also has a list", "keep the range or the list"
    if not (text(space, "min") and text(space, "max")):
        yield "max", "needs both min and max", "give both ends of the range"
    numbers = {key: number(text(space, key), kind) for key in _BOUNDS if text(space, key)}
    for key in (key for key, value in numbers.items() if value is None):
        noun = "a whole number" if kind == "int" else "a number"
        yield key, f"has the {key} {shown(space[key])}, which is not {noun}", f"write {noun}"
    low, high, step = map(numbers.get, _BOUNDS)
    if low is not None and high is not None and low > high:
        yield "min", f"has a min of {space['min']}, above its max of {space['max']}", "swap them"
    if step is not None and step <= 0:
        yield "step", f"has a step of {space['step']}", "write a step above 0"
    if low is not None and low <= 0 and text(space, "distribution").startswith("log") and kind == "double":
        yield "min", f"is drawn on a logarithmic scale, but starts at {space['min']}", "write a min above 0"


def _list_faults(kind: str, space: Json) -> Iterator[tuple[str, str, str]]:
    if bounds := [key for key in _BOUNDS if text(space, key)]:
        yield bounds[0], f"is {kind}, so it takes a list and no {bounds[0]}", "keep the range or the list"
    elif not sequence(space, "list"):
        yield "list", "has no values to try", "give a list of values, or a range with min and max"


def _distribution(name: str, distribution: str, at: Place, state: DesiredState) -> Iterator[Problem]:
    version = state.config.cluster.katib.version
    if version < _DISTRIBUTIONS_SINCE:
        message = f"Katib {version} has no distribution, and drops it"
        yield warning("katib/unknown-field", at, message, f"remove it, or use Katib {_DISTRIBUTIONS_SINCE} or later")
    elif distribution not in _DISTRIBUTIONS:
        message = f"{name} has the distribution {distribution!r}"
        yield error("katib/invalid-parameter", at, message, suggest(distribution, _DISTRIBUTIONS[:-1]))


def _pasted(value: str | None, at: Place) -> Iterator[Problem]:
    """A value that splits one item of a list into several is taken to be deliberate."""
    try:
        json.loads(f'["{value}"]')
    except (ValueError, RecursionError):
        message = f"Katib pastes {shown(value)} into the trial's JSON as it is, which breaks it"
        yield error("katib/value-breaks-template", at, message, 'escape ", \\ and line breaks as JSON does')
