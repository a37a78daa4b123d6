"""The state's queues and flavors, and which queue a pod goes to."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, NamedTuple

from kgen.core.names import NAMESPACE_LABEL
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod
from kgen.engine.placement.cohorts import Holder, link
from kgen.engine.placement.pools import ONE, Pool, pools
from kgen.engine.placement.selectors import Term, clash, label_selector, taints_in, tolerations_in
from kgen.systems.kueue.installation import GROUP, Installation


class Flavor:
    """A ResourceFlavor. One that is only named has no object, and nothing is known of it."""

    def __init__(self, name: str, obj: Object | None, pool: Pool | None, topologies: dict[str, Object]) -> None:
        spec = mapping(obj.body, "spec") if obj else {}
        self.name = name
        self.obj = obj
        self.pool = pool  # the platform that it is the flavor of
        self.title = pool.key if pool else name
        self.labels = {key: value for key, value in mapping(spec, "nodeLabels").items() if isinstance(value, str)}
        self.taints = taints_in(spec, "nodeTaints")
        self.tolerations = tolerations_in(spec, "tolerations")
        self.topology = text(spec, "topologyName")
        self.is_plain = bool(obj and not obj.external and not self.topology)  # known to have no topology
        topology = topologies.get(self.topology)
        self.levels = [text(each, "nodeLabel") for _, each in entries(topology and topology.body, "spec", "levels")]


class Group(NamedTuple):
    resources: frozenset[str]
    flavors: tuple[Flavor, ...]


class ClusterQueue(Holder):
    obj: Object
    groups: list[Group]

    @property
    def spec(self) -> Json:
        return mapping(self.obj.body, "spec")

    @cached_property
    def flavors(self) -> list[Flavor]:
        return [flavor for group in self.groups for flavor in group.flavors]

    @cached_property
    def covered(self) -> frozenset[str]:
        return frozenset().union(*(group.resources for group in self.groups))

    @cached_property
    def has_plain_flavor(self) -> bool:
        return any(flavor.is_plain for flavor in self.flavors)

    @cached_property
    def admits(self) -> Term | None:
        """Its namespaceSelector. Without one it admits nobody."""
        selector = self.spec.get("namespaceSelector")
        return label_selector(selector) if isinstance(selector, dict) else None

    @property
    def can_preempt(self) -> bool:
        policies = mapping(self.spec, "preemption")
        in_cohort = [text(policies, "reclaimWithinCohort"), text(policies, "borrowWithinCohort", "policy")]
        chosen = [text(policies, "withinClusterQueue"), *(in_cohort if self.parent_name else ())]
        return any(policy not in ("", "Never") for policy in chosen)


class Route(NamedTuple):
    """How a pod reaches Kueue."""

    state: Literal["unqueued", "no-integration", "unmanaged", "missing", "ambiguous", "queued"]
    local: Object | None = None
    queue: ClusterQueue | None = None  # None too when the LocalQueue leads to one that is not in the state
    captured: bool = False  # by the LocalQueue named default


_UNQUEUED = Route("unqueued")


class Queues:
    """For `state.derived`."""

    def __init__(self, state: DesiredState) -> None:
        self.installation = state.derived(Installation)
        self._topologies = {obj.name: obj for obj in state.of_kind(GROUP, "Topology")}
        self._flavor_objects = {obj.name: obj for obj in state.of_kind(GROUP, "ResourceFlavor")}
        self._pools = {pool.flavor: pool for pool in state.derived(pools).values()}
        self.flavors: dict[str, Flavor] = {}  # those that queues use
        self.cluster = {obj.name: self._cluster_queue(obj) for obj in state.of_kind(GROUP, "ClusterQueue")}
        self.cohorts = {obj.name: Holder(obj.name, obj) for obj in state.of_kind(GROUP, "Cohort")}
        link(self.cluster.values(), self.cohorts, complete=state.rendered is not None)
        self.local: dict[str, dict[str, Object]] = {}  # by name, then by namespace
        self.names_in: dict[str, list[str]] = {}  # by namespace
        for obj in state.of_kind(GROUP, "LocalQueue"):
            self.local.setdefault(obj.name, {})[obj.namespace] = obj
            self.names_in.setdefault(obj.namespace, []).append(obj.name)
        self.namespaces = {obj.name: obj for obj in state.of_kind("", "Namespace")}
        self._routes: dict[tuple[str, str], Route] = {}

    def namespace_labels(self, name: str) -> dict[str, str]:
        """Those that are known. A pod without a namespace goes into one that kgen cannot see."""
        written = mapping(self.namespaces[name].body, "metadata", "labels") if name in self.namespaces else {}
        return {key: str(value) for key, value in written.items()} | ({NAMESPACE_LABEL: name} if name else {})

    def route(self, pod: Pod) -> Route:
        name, installation = pod.queue, self.installation
        if not name and pod.namespace not in self.local.get("default", ()):
            return _UNQUEUED
        if not installation.handles(pod) and (installation.known or not name):
            return Route("no-integration") if name else _UNQUEUED
        if (name, pod.namespace) not in self._routes:
            self._routes[name, pod.namespace] = self._route(name, pod.namespace)
        return self._routes[name, pod.namespace]

    def fragmenting(self) -> dict[Pool, ClusterQueue]:
        """Pools where a preemption can free GPUs on different nodes, each with a queue that can preempt there.

        An autoscaler answers a stuck pod with a new node, and a single node has nothing to split between.
        """
        found: dict[Pool, ClusterQueue] = {}
        for queue in self.cluster.values():
            for flavor in queue.flavors if queue.can_preempt else ():
                pool = flavor.pool
                if flavor.topology or pool is None or pool.least != pool.most or (pool.most or 0) < 2:
                    continue
                gpus = (name for name in pool.node if name == pool.platform.gpu_resource or name.endswith("/gpu"))
                for slot in ((flavor.name, name) for name in gpus if pool.node[name] > ONE):
                    if slot in queue.rows and ((most := queue.potential(slot)) is None or most > ONE):
                        found.setdefault(pool, queue)
        return found

    def _route(self, name: str, namespace: str) -> Route:
        if clash(self.installation.managed, self.namespace_labels(namespace)):
            return Route("unmanaged") if name else _UNQUEUED
        homes = self.local.get(name or "default", {})
        local = homes.get(namespace) or homes.get("")
        if local is None and not namespace and homes:
            return Route("ambiguous")
        if local is None:
            return Route("missing")
        return Route("queued", local, self.cluster.get(text(local.body, "spec", "clusterQueue")), not name)

    def _cluster_queue(self, obj: Object) -> ClusterQueue:
        queue = ClusterQueue(obj.name, obj)
        queue.groups = [
            Group(
                frozenset(map(str, sequence(group, "coveredResources"))),
                tuple(self._flavor(text(flavor, "name")) for _, flavor in entries(group, "flavors")),
            )
            for _, group in entries(dig(obj.body, "spec"), "resourceGroups")
        ]
        return queue

    def _flavor(self, name: str) -> Flavor:
        if name not in self.flavors:
            self.flavors[name] = Flavor(name, self._flavor_objects.get(name), self._pools.get(name), self._topologies)
        return self.flavors[name]
