"""A pod as the scheduler will see it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from kgen import names
from kgen.findings import KeyPath, Place
from kgen.objects import Json, Object, entries, mapping, text
from kgen.quantity import ZERO, Quantity

Role = Literal["component", "step", "trial", "plain"]
Amounts = dict[str, Quantity]


class Container(NamedTuple):
    path: KeyPath  # in the pod, such as ("spec", "containers", 0)
    fields: Json

    @property
    def is_init(self) -> bool:
        return self.path[1] == "initContainers"

    def amounts(self, side: Literal["requests", "limits"]) -> Amounts:
        """Its requests or limits as written, leaving out what is no quantity."""
        return _amounts(mapping(self.fields, "resources", side))

    @property
    def requests(self) -> Amounts:
        """A limit without a request is the request too."""
        resources = mapping(self.fields, "resources")
        limits, requests = mapping(resources, "limits"), mapping(resources, "requests")
        return _amounts(limits) if limits == requests else _amounts(limits) | _amounts(requests)


class Pod:
    """A pod that a service's component, a step, a trial or a plain workload will create."""

    def __init__(
        self,
        what: str,
        role: Role,
        namespace: str,
        template: Json,
        at: Callable[..., Place],
        *,
        owner: Object | None = None,
        replicas: tuple[int, int | None] = (1, 1),
        sidecars: Amounts | None = None,
        platforms: tuple[str, ...] = (),
    ) -> None:
        self.what = what  # for messages: "the predictor", "the step train"
        self.role = role
        self.namespace = namespace
        self.template = template  # {metadata, spec}, with upstream's defaults filled in
        self.at = at  # a path in `template` to where it was asked for, as Object.at
        self.owner = owner  # the object that it comes from; a step has none
        self.replicas = replicas  # the least and the most; None is unbounded
        self.sidecars = sidecars or {}  # requests of containers that upstream injects
        self.platforms = platforms  # those that its `platform` names
        self.spec = mapping(template, "spec")
        self.labels = mapping(template, "metadata", "labels")
        self.annotations = mapping(template, "metadata", "annotations")

    @property
    def queue(self) -> str:
        """The LocalQueue that admits it, if any."""
        return text(self.labels, names.QUEUE_LABEL)

    @cached_property
    def containers(self) -> list[Container]:
        """Its containers, then its init containers."""
        return [
            Container(("spec", field, index), fields)
            for field in ("containers", "initContainers")
            for index, fields in entries(self.spec, field)
        ]

    @cached_property
    def requests(self) -> Amounts:
        """What it takes from a node and a quota, by the scheduler's sum. Zeros are left out."""
        running = self.sidecars
        starting: Amounts = {}  # restartable init containers so far
        peak: Amounts = {}
        for container in self.containers:
            if not container.is_init:
                running = _sum(running, container.requests)
            elif container.fields.get("restartPolicy") == "Always":
                running, starting = _sum(running, container.requests), _sum(starting, container.requests)
            else:
                peak = _largest(peak, _sum(starting, container.requests))
        total = _largest(running, peak)
        if "resources" in self.spec:
            whole_pod = Container(("spec", "resources"), self.spec)
            total = whole_pod.amounts("limits") | total | whole_pod.amounts("requests")
        if "overhead" in self.spec:
            total = _sum(total, _amounts(mapping(self.spec, "overhead")))
        return {name: amount for name, amount in total.items() if amount}

    def largest(self, resource: str) -> Container | None:
        """The container that asks for the most of a resource."""
        return max(self.containers, key=lambda each: each.requests.get(resource, ZERO), default=None)

    def at_request(self, resource: str) -> Place:
        """Where the largest request for a resource was written."""
        if (container := self.largest(resource)) is None:
            return self.at()
        side = "requests" if resource in container.amounts("requests") else "limits"
        return self.at(*container.path, "resources", side, resource)

    def images(self) -> Iterator[tuple[str, KeyPath]]:
        """Each image that is known, with its path in the pod."""
        return ((image, (*each.path, "image")) for each in self.containers if (image := text(each.fields, "image")))


def _amounts(written: Json) -> Amounts:
    return {name: amount for name, value in written.items() if (amount := Quantity.maybe(value)) is not None}


def _sum(left: Amounts, right: Amounts) -> Amounts:
    return left | {name: left[name] + amount if name in left else amount for name, amount in right.items()}


def _largest(left: Amounts, right: Amounts) -> Amounts:
    return left | {name: max(left.get(name, ZERO), amount) for name, amount in right.items()}
