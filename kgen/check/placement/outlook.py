"""The scheduler's and Kueue's verdicts on a pod, together. Pods that ask for the same share one."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

from kgen.check.placement.admission import Admission, admission, topology_request
from kgen.check.placement.installation import gang_size
from kgen.check.placement.pools import Pool, Refusal, pools
from kgen.check.placement.queues import Flavor, Queues, Route
from kgen.check.placement.selectors import Constraints, Toleration, equalities
from kgen.check.scene import Scene
from kgen.model.platforms import Platform
from kgen.objects import dig
from kgen.pods import Pod

_ANY_TAINT = (Toleration("", "Exists", "", ""),)


class Outlook:
    def __init__(self, pod: Pod, route: Route, planner: Planner) -> None:
        self._planner = planner
        self.route = route
        self.requests = pod.requests
        self.pinned = bool(pod.platforms)
        self.constraints = own = Constraints.of(pod.spec)
        self.asked = [planner.pools[key] for key in dict.fromkeys(pod.platforms)] or planner.everywhere
        self.admission: Admission | None = None
        if (queue := route.queue) and not queue.opaque:
            level = topology_request(pod.annotations)
            self.admission = admission(queue, planner.queues.installation, own, pod.requests, gang_size(pod), level)
            self.granted = own.tolerating(each for flavor in queue.flavors for each in flavor.tolerations)
        elif route.state in ("missing", "ambiguous", "queued") or pod.spec.get("nodeName"):
            self.granted = own.tolerating(_ANY_TAINT)  # a flavor that is not seen may add any toleration
        else:
            self.granted = own
        self.refusals: dict[Pool, Refusal | None] = {
            pool: pool.refusal(self.granted, pod.requests) for pool in self.asked
        }
        self.fitting = [pool for pool, refusal in self.refusals.items() if refusal is None]  # leaving the queue aside
        # For each resource group, the flavors that Kueue may give it, and the pools that each then leads to.
        self.leads = [
            {flavor: self.pools_under(flavor) for flavor, rejection in choice.items() if rejection is None}
            for choice in (self.admission.choices if self.admission else ())
        ]
        reached = [{pool for led in lead.values() for pool in led} for lead in self.leads]
        self.taking = [pool for pool in self.fitting if all(pool in each for each in reached)]

    def pools_under(self, flavor: Flavor) -> list[Pool]:
        """Those of its pools that take it once Kueue has added the flavor's labels and tolerations."""
        candidates = self.fitting if self.pinned else self._planner.pools_of(flavor)
        served = [pool for pool in candidates if self.refusals[pool] is None and serves(flavor, pool, self.pinned)]
        if not served:
            return []
        alone = self.admission and len(self.admission.choices) == 1
        base = self.constraints.tolerating(flavor.tolerations) if alone else self.granted
        admitted = base._replace(selector=base.selector + equalities(flavor.labels))
        return [pool for pool in served if admitted.allow(pool.labels) and not admitted.untolerated(pool.taints)]

    @cached_property
    def likely(self) -> list[Pool]:
        """Of the pools that take it, those that state the labels that it asks for, if any does."""
        if self.pinned or len(self.taking) < 2:
            return self.taking
        return [pool for pool in self.taking if self.constraints.prove(pool.labels)] or self.taking


def serves(flavor: Flavor, pool: Pool, pinned: bool) -> bool:
    """Platforms are different kinds of node, unless the labels of one include the other's."""
    if flavor.pool is None or flavor.pool is pool or not flavor.pool.is_described:
        return True
    theirs, ours = flavor.labels.items(), pool.labels.items()
    return theirs <= ours or (pinned and ours <= theirs)


class Planner:
    """For `scene.derived`."""

    def __init__(self, scene: Scene) -> None:
        self.pools = scene.derived(pools)
        self.queues = scene.derived(Queues)
        self.described = [pool for pool in self.pools.values() if pool.is_described]
        self.everywhere = self.described or [Pool("", Platform.model_construct())]
        self._by_pod: dict[Pod, Outlook] = {}
        self._by_signature: dict[Hashable, Outlook] = {}
        self._served: dict[Flavor, list[Pool]] = {}

    def outlook(self, pod: Pod) -> Outlook:
        if (found := self._by_pod.get(pod)) is None:
            route, spec = self.queues.route(pod), pod.spec
            wishes = (spec.get("nodeSelector"), dig(spec, "affinity", "nodeAffinity"), spec.get("tolerations"))
            queued = route.queue and (gang_size(pod), topology_request(pod.annotations))
            amounts = tuple((name, amount.nanos) for name, amount in pod.requests.items())
            signature = (pod.platforms, repr(wishes), "nodeName" in spec, amounts, route, queued)
            if (found := self._by_signature.get(signature)) is None:
                found = self._by_signature[signature] = Outlook(pod, route, self)
            self._by_pod[pod] = found
        return found

    def pools_of(self, flavor: Flavor) -> list[Pool]:
        if flavor not in self._served:
            self._served[flavor] = [pool for pool in self.everywhere if serves(flavor, pool, False)]
        return self._served[flavor]


def outlook(pod: Pod, scene: Scene) -> Outlook:
    return scene.derived(Planner).outlook(pod)
