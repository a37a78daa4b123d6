"""What Kueue's webhooks refuse of Ray's kinds, and where Kueue charges for other pods than KubeRay runs."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Problem, error, warning
from kgen.core.objects import Object, dig, mapping, text
from kgen.core.state import DesiredState
from kgen.core.words import counted, listing
from kgen.core.workloads import Container
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import Fault
from kgen.systems.kueue.installation import Installation
from kgen.systems.ray import GROUP
from kgen.systems.ray.pods import CLUSTER_AT, RAY_CONTAINER, REDIS_CLEANUP, Cluster

_QUEUE = ("metadata", "labels", names.QUEUE_LABEL)
_ELASTIC = "kueue.x-k8s.io/elastic-job"


@for_objects(GROUP, *CLUSTER_AT)
def queued(obj: Object, state: DesiredState) -> Iterator[Problem]:
    cluster = Cluster(obj)
    if not text(obj.body, *_QUEUE) or cluster.integration not in state.derived(Installation).frameworks:
        return
    if cluster.is_borrowed and not cluster.spec:
        message = "Kueue never starts a RayJob that runs on an existing cluster"
        yield error("kueue/invalid-workload", obj.at(*_QUEUE), message, "remove the label, and queue the RayCluster")
    elif cluster.spec:
        for path, message, help in _refusals(cluster, state):
            yield error("kueue/invalid-workload", obj.at(*path), message, help)
        for path, message, help in _charges(cluster):
            yield warning("ray/charge-differs", obj.at(*path), message, help)


def _refusals(cluster: Cluster, state: DesiredState) -> Iterator[Fault]:
    obj, scaling = cluster.obj, (*cluster.path, "enableInTreeAutoscaling")
    if cluster.is_borrowed:
        yield ("spec", "clusterSelector"), "a queued RayJob cannot use an existing cluster", "remove clusterSelector"
    elif obj.kind == "RayJob" and not dig(obj.body, "spec", "shutdownAfterJobFinishes"):
        at = ("spec", "shutdownAfterJobFinishes")
        yield at, "a queued RayJob must delete its cluster when it ends", "set shutdownAfterJobFinishes: true"
    if cluster.autoscales and cluster.annotations.get(_ELASTIC) != "true":
        help = f'add the annotation {_ELASTIC}: "true", or turn autoscaling off'
        yield scaling, f"a queued {obj.kind} can autoscale only as an elastic job", help
    elif cluster.autoscales and not state.derived(Installation).has_elastic_jobs:
        help = "turn on Kueue's feature gate ElasticJobsViaWorkloadSlices, or turn autoscaling off"
        yield scaling, f"a queued {obj.kind} can autoscale only as an elastic job, and this Kueue has none", help
    elif (
        cluster.autoscales and obj.kind == "RayCluster" and cluster.spec.get("managedBy") == "kueue.x-k8s.io/multikueue"
    ):
        yield scaling, "MultiKueue cannot autoscale a RayCluster", "turn autoscaling off"


def _charges(cluster: Cluster) -> Iterator[Fault]:
    for group in cluster.workers:
        runs, charged = cluster.sizes(group)[1], cluster.charged(group)
        if runs != charged:
            field = "suspend" if group.fields.get("suspend") else "replicas"
            message = f"{group.what} runs {counted(runs, 'pod')}, and Kueue charges the queue for {charged}"
            help = "set replicas, from minReplicas to maxReplicas; for no pods, set replicas and minReplicas to 0"
            yield (*group.path, field), message, help
    head = Container((*cluster.head.path, *RAY_CONTAINER), mapping(cluster.head.fields, *RAY_CONTAINER))
    unasked = [name for name in REDIS_CLEANUP if name in head.requests and name not in head.amounts("requests")]
    if cluster.is_fault_tolerant and unasked:
        amounts = listing(f"{REDIS_CLEANUP[name]} {name}" for name in unasked)
        message = f"with fault tolerance, Kueue charges a head that has only limits {amounts}, whatever they are"
        yield (*head.path, "resources"), message, "write the same amounts as requests"
