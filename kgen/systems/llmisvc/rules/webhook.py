"""What the webhook refuses. The controller asks the same of the service once it is merged with its configs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.quantity import Quantity
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import Fault, shown
from kgen.systems.llmisvc import GROUP, SERVICE
from kgen.systems.llmisvc.presets import DECODE, PREFILL, SCHEDULER, degree, servers, spread
from kgen.systems.llmisvc.services import service_of

DRA = f"{GROUP}/exp-dra-"
_ROUTER, _MODEL = ("spec", "router"), ("spec", "model")
_DEVICES: dict[str, tuple[Callable[[str], object], str]] = {
    "device-class": (names.is_subdomain, "write the name of a DeviceClass"),
    "device-count": (re.compile(r"(\+?0*[1-9][0-9]*)?").fullmatch, "write a whole number from 1"),
    "cel-selector": (bool, "write a CEL expression on each line"),
    "container-name": (names.is_dns_label, "write the name of a container"),
}


@for_objects(GROUP, SERVICE)
def spec(obj: Object, state: DesiredState) -> Iterator[Problem]:
    service = service_of(obj, state)
    own = list(_faults(obj.body, obj.name))
    own += (("llmisvc/invalid-router", (*_ROUTER, *at), what, fix) for at, what, fix in _parents(obj.body))
    for code, path, message, help in own:
        yield error(code, obj.at(*path), message, help)
    for fault in () if service.unseen else _faults(service.body, obj.name):
        if fault not in own:
            code, path, message, help = fault
            yield error(code, service.at(*path), f"once {obj.name} is merged with its configs, {message}", help)


@for_objects(GROUP, SERVICE)
def devices(obj: Object, state: DesiredState) -> Iterator[Problem]:
    written = mapping(obj.body, "metadata", "annotations")
    for name, (takes, help) in _DEVICES.items():
        if isinstance(value := written.get(DRA + name), str):
            place = obj.at("metadata", "annotations", DRA + name)
            if f"{DRA}device-class" not in written:
                yield error("llmisvc/invalid-field", place, f"{name} needs a device class", f"add {DRA}device-class")
            elif not takes(value.strip()):
                yield error("llmisvc/invalid-field", place, f"KServe refuses {shown(value)} for {name}", help)


def _faults(body: Json, name: str) -> Iterator[tuple[str, KeyPath, str, str]]:
    found: list[tuple[str, KeyPath, Iterator[Fault]]] = [
        ("llmisvc/invalid-router", _ROUTER, _route(mapping(body, *_ROUTER))),
        ("llmisvc/invalid-router", (*SCHEDULER, "config"), _scheduler(dig(body, *SCHEDULER, "config"))),
        ("llmisvc/invalid-model", _MODEL, _model(mapping(body, *_MODEL), name)),
        ("llmisvc/invalid-scaling", PREFILL, _one_actuator(body)),
    ]
    for root in servers(body):
        server = mapping(body, *root)
        found += [
            ("llmisvc/invalid-parallelism", root, _parallelism(server)),
            ("llmisvc/invalid-scaling", (*root, "scaling"), _scaling(server)),
            ("llmisvc/invalid-field", (*root, "kvCacheOffloading"), _tiers(mapping(server, "kvCacheOffloading"))),
        ]
    return ((code, (*root, *path), message, help) for code, root, faults in found for path, message, help in faults)


def _one_of(holder: object, path: KeyPath, what: str, first: str, second: str) -> Iterator[Fault]:
    if (has_both := dig(holder, first) is not None) == (dig(holder, second) is not None):
        yield path, f"{what} takes exactly one of {first} and {second}", "remove one" if has_both else "add one"


def _together(holder: Json, path: KeyPath, *pair: str) -> Iterator[Fault]:
    for given, other in (pair, pair[::-1]):
        if holder.get(given) is not None and holder.get(other) is None:
            yield (*path, given), f"{given} needs {other}", f"add {other}"


def _parallelism(server: Json) -> Iterator[Fault]:
    if server.get("worker") is not None and not spread(server):
        help = (
            "add parallelism.data and dataLocal to the service itself, or remove worker: tensor alone cannot span nodes"
        )
        yield ("worker",), "a worker needs data or pipeline parallelism", help
    if spread(server) == "data" and degree(server, "pipeline"):
        yield ("parallelism", "pipeline"), "pipeline parallelism excludes data parallelism", "remove one"
    yield from _together(mapping(server, "parallelism"), ("parallelism",), "data", "dataLocal")


def _scaling(server: Json) -> Iterator[Fault]:
    if not isinstance(scaling := server.get("scaling"), dict):
        return
    least, most = scaling.get("minReplicas"), scaling.get("maxReplicas")
    if server.get("replicas") is not None:
        yield (), "scaling excludes replicas", "remove one"
    if type(least) is int and type(most) is int and least > most:
        yield ("minReplicas",), f"minReplicas is above maxReplicas, {most}", "lower it"
    yield from _one_of(scaling.get("wva"), ("wva",), "scaling.wva", "hpa", "keda")
    if not re.fullmatch(r"([0-9]+(\.[0-9]+)?)?", cost := text(scaling, "wva", "variantCost")):
        yield ("wva", "variantCost"), f"the variantCost is {shown(cost)}", 'write a number in quotes, such as "10.0"'
    advanced = ("wva", "keda", "advanced")
    if any(mapping(scaling, *advanced, "scalingModifiers").values()):
        yield (*advanced, "scalingModifiers"), "KServe refuses scalingModifiers", "remove them"
    if dig(scaling, *(path := (*advanced, "horizontalPodAutoscalerConfig", "name"))):
        yield path, "KServe names the HPA itself", "remove the name"
    idle = dig(scaling, "wva", "keda", "idleReplicaCount")
    if type(idle) is int and not (type(least) is int and 1 <= idle < least):
        help = "write 1 or more, and a higher minReplicas: the service cannot scale to zero"
        yield ("wva", "keda", "idleReplicaCount"), f"KServe refuses an idleReplicaCount of {idle} here", help


def _one_actuator(body: Json) -> Iterator[Fault]:
    decode, prefill = (mapping(body, *root, "scaling", "wva") for root in (DECODE, PREFILL))
    if decode and prefill and (decode.get("hpa") is None) != (prefill.get("hpa") is None):
        yield ("scaling", "wva"), "prefill and decode are scaled by different means", "use hpa for both, or keda"


def _tiers(offloading: Json) -> Iterator[Fault]:
    if sequence(offloading, "secondary") and not Quantity.maybe(offloading.get("cpu")):
        yield (), "secondary tiers need a first one in memory", "add cpu, with its size"
    for index, tier in entries(offloading, "secondary"):
        path = ("secondary", index, "fileSystem")
        yield from _one_of(tier.get("fileSystem"), path, "a tier's fileSystem", "emptyDir", "pvc")
        if (claim := dig(tier, "fileSystem", "pvc")) is not None:
            yield from _one_of(claim, (*path, "pvc"), "a tier's pvc", "spec", "ref")
            yield from _named(dig(claim, "ref"), (*path, "pvc", "ref"))


def _named(ref: object, path: KeyPath) -> Iterator[Fault]:
    if ref is not None and not dig(ref, "name"):
        yield path, "this ref has no name", "add one"


def _route(router: Json) -> Iterator[Fault]:
    route, refs = mapping(router, "route"), ("route", "http", "refs")
    if dig(router, *refs) and dig(route, "http", "spec") is not None:
        yield refs, "a route takes only one of refs and spec", "remove one"
    if dig(router, *refs) and router.get("gateway") is not None and not dig(router, "gateway", "refs"):
        yield refs, "routes of your own cannot use the managed gateway", "add gateway.refs, or remove gateway"
    yield from _together(route, ("route",), "group", "weight")
    if route.get("group") is not None and (router.get("ingress") is not None or dig(router, *refs)):
        yield ("route", "group"), "only a managed route can split traffic", "remove ingress and http.refs"


def _parents(body: Json) -> Iterator[Fault]:
    """After the merge, the controller sets them itself."""
    router, path = mapping(body, *_ROUTER), ("route", "http", "spec", "parentRefs")
    parents, gateways = (
        sorted([text(ref, key) for key in ("namespace", "name", "sectionName")] for ref in sequence(router, *refs))
        for refs in (path, ("gateway", "refs"))
    )
    if parents and gateways and parents != gateways:
        yield path, "the route's parentRefs differ from gateway.refs", "remove parentRefs"


def _scheduler(config: object) -> Iterator[Fault]:
    if config is not None:
        yield from _one_of(config, (), "the scheduler's config", "inline", "ref")
        yield from _named(dig(config, "ref"), ("ref",))
    if dig(config, "inline") in ({}, [], ""):
        yield ("inline",), "the scheduler's config is empty", "remove it, to get KServe's own"


def _model(model: Json, service: str) -> Iterator[Fault]:
    taken = {text(model, "name") or service}
    for index, adapter in entries(model, "lora", "adapters"):
        path = ("lora", "adapters", index, "name")
        if (name := text(adapter, "name")) in ("", ".", ".."):
            yield path, f"an adapter cannot have the name {shown(name)}", "give it one"
        elif name in taken:
            yield path, f"the model or another adapter is named {name} too", "rename it"
        taken.add(name)
    resource = text(model, "confidential", "resourceId") if dig(model, "confidential", "enabled") else ""
    if resource and not re.fullmatch(r"kbs://(/[-\w.]+){3}", resource, re.ASCII):
        yield ("confidential", "resourceId"), f"the resourceId is {shown(resource)}", "write kbs:///REPOSITORY/TYPE/TAG"
