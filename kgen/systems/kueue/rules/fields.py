"""Each of Kueue's objects against the fields and limits of its API version."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kgen.core.findings import Problem, error
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.core.versions import since
from kgen.core.words import suggest
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import as_key, is_generated, only_if, shown, spelling
from kgen.engine.shapes import NOUNS, Misfit, misfits
from kgen.systems.kueue import NEWEST
from kgen.systems.kueue.rules import GROUP
from kgen.systems.kueue.rules.shapes import KINDS, NAME, shapes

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
_OURS = {
    "nodeLabels": "labels, with arch",
    "tolerations": "taints",
    "flavors": "platforms with a resource in common",
    "coveredResources": "resources",
    "resourceGroups": "platforms with no resource in common",
}


@for_objects(GROUP, *KINDS)
def fields(obj: Object, state: DesiredState) -> Iterator[Problem]:
    api, release = obj.api_version.partition("/")[2], state.config.cluster.kueue.version
    if api not in (served := since(_SERVED, release)):
        message = f"Kueue {release} does not serve {obj.api_version}"
        problem = error("kueue/api-not-served", obj.at("apiVersion"), message, f"use {GROUP}/{served[-1]}")
        # Plain manifests may be for an older Kueue, and a later one may have more.
        yield only_if(release <= NEWEST and (bool(state.rendered) or api != "v1alpha1"), problem)
        return
    for misfit in misfits(obj.body, shapes(api, len(served) == 1)[obj.kind], (), _reads):
        if not _is_exempt(obj, misfit):
            yield only_if(release <= NEWEST, _problem(obj, misfit, api))


def _reads(value: Any, wanted: type) -> bool:
    return isinstance(value, wanted) and (wanted is not int or (type(value) is int and -(2**31) <= value < 2**31))


def _is_exempt(obj: Object, misfit: Misfit) -> bool:
    """kgen.yaml's own keys report their own names, and its priorities and admissionChecks their missing keys."""
    if misfit.fault == "missing":
        return obj.source is None and misfit.name in ("value", "controllerName")
    if misfit.fault == "test":
        return misfit.shape is NAME and is_generated(obj.at(*misfit.path))
    return misfit.fault == "type" and type(misfit.value) is int and misfit.name == "tolerationSeconds"  # 64 bits


def _problem(obj: Object, misfit: Misfit, api: str) -> Problem:
    fault, path, value, shape = misfit
    place = obj.at(*path)
    if fault == "unknown":
        return _unknown(obj, misfit, api)
    if fault == "missing":  # a ClusterQueue's webhook writes in a nominalQuota of 0
        is_certain = (obj.kind, misfit.name) != ("ClusterQueue", "nominalQuota")
        return only_if(is_certain, misfit.error("kueue/missing-field", obj.at))
    if fault == "type" and shape is int and type(value) is int:
        return error("kueue/invalid-value", place, f"{value} needs more than 32 bits", "lower it")
    if fault == "type" or (fault == "choice" and not isinstance(value, str)):
        what = NOUNS[shape] if shape in (int, dict, list) else "a string"
        return error("kueue/invalid-value", place, f"expected {what}, and found {shown(value)}", f"write {what}")
    if fault == "choice" and value in ("Borrow", "Preempt") and "MayStopSearch" in shape and api == "v1beta2":
        return error("kueue/other-api-version", place, f"v1beta2 has no value {value}", "write MayStopSearch")
    if fault == "size" and not isinstance(value, str):
        what = spelling(place, _OURS.get(misfit.name, misfit.name), misfit.name)
        if len(value) < shape.least:
            help = spelling(place, "name at least one resource, such as {cpu: 0}", "add an item")
            return error("kueue/missing-field", place, f"Kueue takes no empty list of {what}", help)
        message = f"there are {len(value)} {what}, and Kueue takes {shape.most}"
        return error("kueue/too-many", place, message, "remove some")
    return misfit.error("kueue/invalid-value", obj.at)


def _unknown(obj: Object, misfit: Misfit, api: str) -> Problem:
    key, place = misfit.name, as_key(obj.at(*misfit.path))
    if misfit.path == ("spec", key) and key in _INSTEAD[api] and obj.kind in ("ClusterQueue", "AdmissionCheck"):
        message = f"{key} belongs to Kueue's other API version, and {api} drops it"
        return error("kueue/other-api-version", place, message, _INSTEAD[api][key])
    help = "remove it: it needs Kueue 0.15" if key == "preference" else suggest(key, misfit.known, "remove it")
    return error("kueue/unknown-field", place, f"a {obj.kind} of {api} has no field {key} here", help)
