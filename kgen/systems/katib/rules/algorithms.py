"""Algorithms must be installed, and their services check an Experiment only after it was accepted."""

from __future__ import annotations

import math
from collections.abc import Iterator

from kgen.core import references
from kgen.core.findings import KeyPath, Problem, error, note, warning
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.words import counted, listing, suggest
from kgen.engine.check.wording import as_key, only_if, shown, spelling
from kgen.systems.katib.render.installation import (
    COLLECTORS,
    STOCK,
    STOPPINGS,
    SUGGESTIONS,
    Installation,
    Part,
    parts_of,
)
from kgen.systems.katib.rules.installed import SET_CONFIG, installation
from kgen.systems.katib.rules.search import RANGES, number
from kgen.systems.katib.rules.settings import EXCLUSIVE, IGNORING, SERVICES
from kgen.systems.katib.trials import DEFAULT_PARALLEL

NOUNS = {SUGGESTIONS: "algorithm", STOPPINGS: "early stopping", COLLECTORS: "collector"}
_SETTINGS = ("spec", "algorithm", "algorithmSettings")


def check(obj: Object, state: DesiredState) -> Iterator[Problem]:
    installed = state.derived(installation)
    if dig(obj.body, "spec", "algorithm") is None:
        help = "add algorithm: {algorithmName: random}"
        yield error("katib/not-installed", as_key(obj.at("spec")), "the Experiment has no algorithm", help)
    for part, path in parts_of(obj):
        if missing := _missing(obj, part, path, installed):
            yield missing
        elif part.section != COLLECTORS:
            yield from _served(obj, part, path, installed)


def _missing(obj: Object, part: Part, path: KeyPath, installed: Installation | None) -> Problem | None:
    what, at = f"{NOUNS[part.section]} {part.name or 'without a name'}", obj.at(*path)
    if installed and not installed.image(part):
        offered = [name for name in installed.offered(part.section) if name != part.name]
        help = suggest(part.name, offered, spelling(at, "give its image under cluster.katib.images", "add it there"))
        return error("katib/not-installed", at, f"katib-config has no image for the {what}", help)
    if not installed and part.name not in STOCK[part.section]:
        help = suggest(part.name, STOCK[part.section], spelling(at, SET_CONFIG, "check katib-config with this file"))
        return only_if(not part.name, error("katib/not-installed", at, f"Katib comes with no {what}", help))
    return None


def _served(obj: Object, part: Part, path: KeyPath, installed: Installation | None) -> Iterator[Problem]:
    candidates = [service for service, algorithms in SERVICES.items() if part.name in algorithms]
    service = _service_of(installed.image(part)) if installed else next(iter(candidates), None)
    settings = (*path[:-1], "algorithmSettings")
    if service and service in candidates:
        yield from _settings(obj, settings, part.name, service, [] if installed else candidates)
        if part.section == SUGGESTIONS and part.name in _DEMANDS:
            yield from _DEMANDS[part.name](obj)
        if part.section == SUGGESTIONS and service != "suggestion-hyperopt":
            yield from _distributions(obj, part.name, service)
    elif service in EXCLUSIVE:
        message = f"katib-config runs {part.name} with the image of {service}, which does not have it"
        help = f"use the image of {listing(candidates, 'or')}" if candidates else "give it an image that has it"
        yield warning("katib/wrong-service", obj.at(*path), message, help)
    elif sequence(obj.body, *settings):
        message = f"not checked: the settings of {part.name}, as kgen does not know what its service takes"
        yield note("katib/not-checked", as_key(obj.at(*settings)), message, "compare them with the algorithm's manual")


def _service_of(image: str) -> str | None:
    """A port or a mirror of one of Katib's images keeps its name."""
    reference = references.maybe(image)
    return next((service for service in SERVICES if reference and service in reference.repository), None)


def _settings(obj: Object, path: KeyPath, algorithm: str, service: str, possible: list[str]) -> Iterator[Problem]:
    """`possible` are the services that might be installed in place of this one."""
    known = SERVICES[service][algorithm]
    given = set()
    for index, each in entries(obj.body, *path):
        name, value, at = text(each, "name"), text(each, "value"), obj.at(*path, index)
        given.add(name)
        others = (SERVICES[other][algorithm].get(name) for other in possible)
        certain = not any(setting and setting.accepts(value) for setting in others)
        if name not in known:
            message = f"{algorithm} has no setting {name} in {service}"
            problem = error("katib/invalid-setting", as_key(at), message, suggest(name, known) or "remove it")
            yield only_if(certain and service not in IGNORING, problem)
        elif not known[name].accepts(value):
            message = f"{name} is {shown(value)}, but must be {known[name].wanted}"
            yield only_if(certain, error("katib/invalid-setting", at, message, "change it, or remove it"))
    if missing := [name for name, setting in known.items() if setting.required and name not in given]:
        yield error("katib/invalid-setting", obj.at(*path), f"{algorithm} needs {listing(missing)}", "add the setting")


def _distributions(obj: Object, algorithm: str, service: str) -> Iterator[Problem]:
    """Optuna's service leaves out a parameter whose distribution it lacks. The rest draw it uniformly."""
    optuna = service == "suggestion-optuna"
    for index, parameter in entries(obj.body, "spec", "parameters"):
        wanted = text(parameter, "feasibleSpace", "distribution")
        lacked = wanted in ("normal", "logNormal") or (wanted == "logUniform" and not optuna)
        if lacked and text(parameter, "parameterType") in RANGES:
            at = obj.at("spec", "parameters", index, "feasibleSpace", "distribution")
            outcome = "gives the trial no value" if optuna else "draws it uniformly"
            message = f"{algorithm} has no {wanted} distribution in {service}, and {outcome}"
            help = "remove it, or use random or tpe"
            yield only_if(
                optuna and algorithm != "grid", error("katib/search-does-not-suit-algorithm", at, message, help)
            )


def _grid(obj: Object) -> Iterator[Problem]:
    sizes = []
    for index, parameter in entries(obj.body, "spec", "parameters"):
        kind, space = text(parameter, "parameterType"), mapping(parameter, "feasibleSpace")
        if kind == "double" and not text(space, "step"):
            at, message = obj.at("spec", "parameters", index), f"a grid needs a step for {text(parameter, 'name')}"
            yield error("katib/search-does-not-suit-algorithm", at, message, "add a step, or list the values")
        sizes.append(_points(kind, space) if kind in RANGES else len(sequence(space, "list")))
    most, size = dig(obj.body, "spec", "maxTrialCount") or 0, math.prod(sizes)
    if sizes and 0 < size < most:
        message = f"the grid has {counted(size, 'combination')}, so Katib fails it for asking for {most} trials"
        yield error("katib/grid-too-small", obj.at("spec", "maxTrialCount"), message, f"ask for {size} or fewer")


def _points(kind: str, space: Json) -> int:
    """How many values a grid takes from a range, or 0 if it is not valid. Doubles round as they do in the service."""
    low, high = number(text(space, "min"), kind), number(text(space, "max"), kind)
    step = number(text(space, "step") or ("1" if kind == "int" else ""), kind)
    if low is None or high is None or not step or step < 0 or not 0 <= (high - low) / step < 2**31:
        return 0
    if kind == "int":
        return int((high - low) // step) + 1
    count = math.ceil((high + step - low) / step)
    return count - (low + (count - 1) * ((low + step) - low) > high)


def _cmaes(obj: Object) -> Iterator[Problem]:
    if sum(text(each, "parameterType") in RANGES for _, each in entries(obj.body, "spec", "parameters")) < 2:
        at, help = as_key(obj.at("spec", "parameters")), "search another range, or use tpe"
        yield error("katib/search-does-not-suit-algorithm", at, "cmaes needs at least two ranges to search", help)


def _hyperband(obj: Object) -> Iterator[Problem]:
    settings = {text(each, "name"): text(each, "value") for _, each in entries(obj.body, *_SETTINGS)}
    searched = [text(each, "name") for _, each in entries(obj.body, "spec", "parameters")]
    if (resource := settings.get("resource_name")) and resource not in searched:
        message = f"resource_name is {resource}, which is not searched"
        yield error("katib/invalid-setting", obj.at(*_SETTINGS), message, suggest(resource, searched, "search it"))
    budget, eta = number(settings.get("r_l", ""), "double") or 0, int(number(settings.get("eta", ""), "double") or 0)
    eta = eta if eta > 0 else 3
    if eta == 1:
        yield error("katib/invalid-setting", obj.at(*_SETTINGS), "hyperband fails on an eta of 1", "write 2 or more")
    elif budget >= 1:
        needed = eta ** int(math.log(budget) / math.log(eta))
        if (parallel := dig(obj.body, "spec", "parallelTrialCount") or DEFAULT_PARALLEL) < needed:
            message = f"hyperband's first round needs {needed} trials at once, not {parallel}"
            help = f"run {needed} in parallel, or lower r_l"
            yield error("katib/invalid-count", obj.at("spec", "parallelTrialCount"), message, help)


_DEMANDS = {"grid": _grid, "cmaes": _cmaes, "hyperband": _hyperband}
