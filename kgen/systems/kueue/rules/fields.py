"""Each of Kueue's objects against the fields and limits of its API version."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, Object
from kgen.core.state import DesiredState
from kgen.core.versions import since
from kgen.core.words import suggest
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import as_key, is_generated, only_if, shown, spelling
from kgen.systems.kueue import NEWEST
from kgen.systems.kueue.rules import GROUP
from kgen.systems.kueue.rules.shapes import ANY, KINDS, TEXT, Shape, shapes

_SERVED = {(0, 14): ("v1beta1",), (0, 15): ("v1beta1", "v1beta2")}
# By the version in use: what the other one has, and what to write instead.
_INSTEAD = {
    "v1beta1": {"cohortName": "write cohort", "concurrentAdmissionPolicy": "use v1beta2"},
    "v1beta2": {
        "cohort": "write cohortName",
        "admissionChecks": "write admissionChecksStrategy: {admissionChecks: [{name: ...}]}",
        "retryDelayMinutes": "remove it",
    },
}
_RENAMED = {"Borrow": "write MayStopSearch", "Preempt": "write MayStopSearch"}
_TYPES = {"map": (dict, "a map"), "list": (list, "a list"), "integer": (int, "a whole number")}
_OURS = {
    "nodeLabels": "labels, with arch",
    "tolerations": "taints",
    "flavors": "platforms with a resource in common",
    "coveredResources": "resources",
    "resourceGroups": "platforms with no resource in common",
}
_is_name = lru_cache(maxsize=4096)(names.is_subdomain)


@for_objects(GROUP, *KINDS)
def fields(obj: Object, state: DesiredState) -> Iterator[Problem]:
    api, release = obj.api_version.partition("/")[2], state.config.cluster.kueue.version
    if api not in (served := since(_SERVED, release)):
        message = f"Kueue {release} does not serve {obj.api_version}"
        problem = error("kueue/api-not-served", obj.at("apiVersion"), message, f"use {GROUP}/{served[-1]}")
        # Plain manifests may be for an older Kueue, and a later one may have more.
        yield only_if(release <= NEWEST and (bool(state.rendered) or api != "v1alpha1"), problem)
        return
    found: list[Problem] = []
    _walk(obj, obj.body, shapes(api, len(served) == 1)[obj.kind], (), found)
    yield from (only_if(release <= NEWEST, problem) for problem in found)


def _walk(obj: Object, value: Any, shape: Shape, path: KeyPath, found: list[Problem]) -> None:
    expected, what = _TYPES.get(shape.kind, (str, "a string"))
    if not isinstance(value, expected) or isinstance(value, bool):
        message = f"expected {what}, and found {shown(value)}"
        found.append(error("kueue/invalid-value", obj.at(*path), message, f"write {what}"))
    elif isinstance(value, int):
        if abs(value + 0.5) > 2**31 and path[-1] != "tolerationSeconds":
            found.append(error("kueue/invalid-value", obj.at(*path), f"{value} needs more than 32 bits", "lower it"))
    elif isinstance(value, str):
        found += _text(obj, value, shape, path)
    elif isinstance(value, dict | list):
        if len(value) < shape.least or len(value) > shape.most > 0:
            found.append(_count(obj, len(value), shape, path))
        if isinstance(value, dict) and shape.fields is not None:
            _fields(obj, value, shape.fields, path, found)
            for field in shape.required:
                if value.get(field) is None and not _is_reported(obj, field):
                    found.append(_missing(obj, field, path))
        elif shape.item and shape.item is not ANY:
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                _walk(obj, item, shape.item, (*path, key), found)


def _fields(obj: Object, value: Json, known: dict[str, Shape], path: KeyPath, found: list[Problem]) -> None:
    for key, item in value.items():
        shape = known.get(key)
        if shape is None:
            found.append(_unknown(obj, key, list(known), path))
        elif shape is not ANY and item is not None and not (shape is TEXT and isinstance(item, str)):
            _walk(obj, item, shape, (*path, key), found)


def _is_reported(obj: Object, key: str) -> bool:
    """kgen.yaml's priorities and admissionChecks report their own missing keys."""
    return obj.source is None and key in ("value", "controllerName")


def _missing(obj: Object, key: str, path: KeyPath) -> Problem:
    """A ClusterQueue's webhook writes in a nominalQuota of 0."""
    problem = error("kueue/missing-field", obj.at(*path), f"the field {key} is missing", f"add {key}")
    return only_if((obj.kind, key) != ("ClusterQueue", "nominalQuota"), problem)


def _unknown(obj: Object, key: str, known: list[str], path: KeyPath) -> Problem:
    api, place = obj.api_version.partition("/")[2], as_key(obj.at(*path, key))
    if path == ("spec",) and key in _INSTEAD[api] and obj.kind in ("ClusterQueue", "AdmissionCheck"):
        message = f"{key} belongs to Kueue's other API version, and {api} drops it"
        return error("kueue/other-api-version", place, message, _INSTEAD[api][key])
    help = "remove it: it needs Kueue 0.15" if key == "preference" else suggest(key, known, "remove it")
    return error("kueue/unknown-field", place, f"a {obj.kind} of {api} has no field {key} here", help)


def _count(obj: Object, count: int, shape: Shape, path: KeyPath) -> Problem:
    place, field = obj.at(*path), str(path[-1])
    what = spelling(place, _OURS.get(field, field), field)
    if count < shape.least:
        help = spelling(place, "name at least one resource, such as {cpu: 0}", "add an item")
        return error("kueue/missing-field", place, f"Kueue takes no empty list of {what}", help)
    return error("kueue/too-many", place, f"there are {count} {what}, and Kueue takes {shape.most}", "remove some")


def _text(obj: Object, value: str, shape: Shape, path: KeyPath) -> Iterator[Problem]:
    if shape.choices and value not in shape.choices and (value or not shape.takes_empty):
        if value in _RENAMED and "MayStopSearch" in shape.choices and obj.api_version.endswith("v1beta2"):
            yield error("kueue/other-api-version", obj.at(*path), f"v1beta2 has no value {value}", _RENAMED[value])
        else:
            message = f"{path[-1]} cannot be {shown(value)}"
            yield error("kueue/invalid-value", obj.at(*path), message, suggest(value, shape.choices))
    elif len(value) < shape.least or len(value) > shape.most > 0:
        message, help = f"{path[-1]} has {len(value):,} characters", f"use {shape.least or 'up'} to {shape.most:,}"
        yield error("kueue/invalid-value", obj.at(*path), message, help)
    elif shape.kind == "kind" and not (value[:1].isalpha() and names.is_dns_label(value.lower())):
        help = "write one such as ProvisioningRequestConfig"
        yield error("kueue/invalid-value", obj.at(*path), f"{shown(value)} is not the name of a kind", help)
    elif shape.kind == "word" and not names.is_dns_label(value):
        help = f"use lower-case letters, digits and -, such as {names.as_dns_label(value)}"
        yield error("kueue/invalid-value", obj.at(*path), f"{shown(value)} is not a valid name here", help)
    elif shape.kind == "name" and not _is_name(value) and not is_generated(place := obj.at(*path)):
        help = f"use lower-case letters, digits, - and ., such as {names.as_dns_label(value)}"
        yield error("kueue/invalid-value", place, f"{shown(value)} is not a valid name", help)
