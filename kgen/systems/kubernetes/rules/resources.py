"""A container's requests and limits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from kgen.core import names
from kgen.core.findings import KeyPath, Place, Problem, error
from kgen.core.objects import Json, dig, mapping
from kgen.core.quantity import Quantity
from kgen.core.state import DesiredState
from kgen.core.words import nearest
from kgen.core.workloads import Pod
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import as_key, only_if, shown, spelling
from kgen.systems.kubernetes.rules.labels import is_key, is_placeholder

BYTES = ("memory", names.DISK)
_STANDARD = ("cpu", *BYTES)
_MEBIBYTE = Quantity.parse("1Mi")
_SIDES = ("requests", "limits")
_FIELDS = frozenset((*_SIDES, "claims"))


@for_pods()
def container_resources(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    for path, fields in pod.containers:
        resources = mapping(fields, "resources")
        requests, limits = mapping(resources, "requests"), mapping(resources, "limits")
        for name in requests | limits:
            request, limit = requests.get(name), limits.get(name)
            if not (isinstance(request, str) and isinstance(limit, str) and _is_plain(name, request, limit)):
                yield from _resource(pod, (*path, "resources"), name, resources)
        for key in () if _FIELDS.issuperset(resources) else (key for key in resources if key not in _FIELDS):
            help = f"did you mean {match}?" if (match := nearest(key, _SIDES)) else "move it under requests or limits"
            place = as_key(pod.at(*path, "resources", key))
            yield error("kubernetes/invalid-resource", place, f"a container's resources have no field {key}", help)


@lru_cache(maxsize=4096)
def _is_plain(name: str, request: str, limit: str) -> bool:
    """Whether these amounts are fine in any pod. Most of a fleet repeats a few of them."""
    low, high = Quantity.maybe(request), Quantity.maybe(limit)
    if low is None or high is None or low.nanos < 0 or high < low:
        return False
    if name in _STANDARD:
        return name == "cpu" or not low < _MEBIBYTE
    return names.is_extended_resource(name) and _is_resource(name) and low == high and low.whole


def _is_resource(name: str) -> bool:
    if "/" not in name:
        return name in _STANDARD or (name.startswith("hugepages-") and is_key(name))
    return is_key(name) and not name.startswith("requests.")


def _resource(pod: Pod, path: KeyPath, name: str, resources: Json) -> Iterator[Problem]:
    places = {side: pod.at(*path, side, name) for side in _SIDES if dig(resources, side, name) is not None}
    if not places or any(is_placeholder(resources[side][name]) for side in places):
        return
    if not _is_resource(name):
        yield _unknown_resource(next(iter(places.values())), name)
        return
    amounts = {}
    for side, place in places.items():
        found = quantity(resources[side][name], place)
        if isinstance(found, Problem):
            yield found
            return
        amounts[side] = found
    tiny = [side for side in places if name in BYTES and is_tiny(amounts[side])]
    if tiny:
        yield only_if(tiny[-1] == "limits", too_few_bytes(amounts[tiny[-1]], places[tiny[-1]], name))
    elif name not in _STANDARD and "kubernetes.io/" not in name:
        yield from _exact(name, amounts, places, resources)
    elif len(amounts) == 2 and amounts["limits"] < amounts["requests"]:
        yield _request_above_limit(pod, path, name, amounts, places)


def quantity(value: object, place: Place, *, needs_quotes: bool = False) -> Quantity | Problem:
    """An amount that is zero or more, or what is wrong with it.

    A CRD refuses a bare fraction, which `needs_quotes` says. A mutating webhook, such as KServe's, mends one first.
    """
    try:
        amount = Quantity.parse(value)
    except ValueError as reason:
        message, _, help = str(reason).partition(": ")
        return error("kubernetes/invalid-quantity", place, message, help or "write one such as 2, 500m or 8Gi")
    if amount.nanos < 0:
        return error("kubernetes/invalid-quantity", place, f"{value} is below zero", "write 0 or more")
    if needs_quotes and isinstance(value, float) and not amount.whole:
        message = f"a custom resource takes a quantity as a whole number or a string, and not as {value}"
        return error("kubernetes/invalid-quantity", place, message, f'write {amount}, or "{value}" in quotes')
    return amount


def is_tiny(amount: Quantity) -> bool:
    """Too few bytes to be meant."""
    return bool(amount) and amount.nanos < _MEBIBYTE.nanos // 16


def too_few_bytes(amount: Quantity, place: Place, what: str) -> Problem:
    what, number = spelling(place, names.SHORT_RESOURCES.get(what, what), what), float(amount)
    if re.fullmatch(r"\d+m", str(amount)):
        message, fix = f"{amount} of {what} is {number:g} bytes: m means thousandths", f"{str(amount)[:-1]}Mi"
    else:
        message, fix = f"{amount} of {what} is {number:g} bytes", f"{number:g}{'Gi' if number < 100 else 'Mi'}"
    return error("kubernetes/too-few-bytes", place, message, f"did you mean {fix}?")


def _unknown_resource(place: Place, name: str) -> Problem:
    known = {"gpu": names.GPU, "gpus": names.GPU, "disk": names.DISK, "storage": names.DISK, "mem": "memory"}
    match = known.get(name.lower()) or nearest(name, (*_STANDARD, names.GPU))
    help = "use cpu, memory, ephemeral-storage, hugepages-SIZE, or a device's DOMAIN/NAME"
    if match:
        help = f"did you mean {spelling(place, names.SHORT_RESOURCES.get(match, match), match)}?"
    return error("kubernetes/invalid-resource", as_key(place), f"{shown(name)} is not a resource of a container", help)


def _exact(name: str, amounts: dict[str, Quantity], places: dict[str, Place], resources: Json) -> Iterator[Problem]:
    """Devices and huge pages are neither split nor overcommitted."""
    place = places.get("limits") or places["requests"]
    what = spelling(place, names.SHORT_RESOURCES.get(name, name), name)
    unit = Quantity.parse(1) if "/" in name else Quantity.maybe(name.removeprefix("hugepages-"))
    if unit is None or unit.nanos <= 0 or not unit.whole:
        yield _unknown_resource(place, name)
    elif split := [side for side, amount in amounts.items() if amount.nanos % unit.nanos]:
        amount = amounts[split[0]]
        whole = unit * (amount // unit + 1)
        message = f"{what} comes in whole {'numbers' if '/' in name else 'pages'}, and this is {float(amount):.12g}"
        sharing = ", or for a shared GPU use the resource that its vendor advertises" if "gpu" in name else ""
        yield error("kubernetes/fractional-resource", places[split[0]], message, f"write {whole}{sharing}")
    elif "requests" in amounts and amounts["requests"] != amounts.get("limits"):
        message = (
            f"the request for {what} is {amounts['requests']}, and its limit is {amounts.get('limits', 'missing')}"
        )
        help = spelling(
            place, f"remove limits.{what}: the two must be equal", "give it a limit that equals the request"
        )
        yield error("kubernetes/unequal-resource", place, message, help)
    elif "/" not in name and not any(dig(resources, side, each) for side in _SIDES for each in ("cpu", "memory")):
        yield error("kubernetes/invalid-resource", place, "huge pages need cpu or memory beside them", "add either")


def _request_above_limit(
    pod: Pod, path: KeyPath, name: str, amounts: dict[str, Quantity], places: dict[str, Place]
) -> Problem:
    request, limit = amounts["requests"], amounts["limits"]
    place, key = places["limits"], names.SHORT_RESOURCES.get(name, name)
    message = f"the request for {spelling(place, key, name)} is {request}, above its limit of {limit}"
    help = spelling(
        place, f"raise limits.{key} or remove it, or lower resources.{key}", "raise the limit, or lower the request"
    )
    return pod.explained(error("kubernetes/request-above-limit", place, message, help), *path, name)
