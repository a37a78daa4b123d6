"""What KubeRay asks of a RayJob, besides its cluster."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import pairwise

from kgen.core.findings import KeyPath, Problem, error, warning
from kgen.core.objects import Json, Object, dig, entries, mapping, text
from kgen.core.state import DesiredState
from kgen.core.words import listing
from kgen.core.workloads import count_at
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import Fault
from kgen.engine.operators import too_low
from kgen.systems.ray import GROUP
from kgen.systems.ray.pods import SUBMITTER, Cluster
from kgen.systems.ray.rules.clusters import restart_policy
from kgen.systems.ray.rules.programs import embedded

_SELECTOR, _STRATEGY = ("spec", "clusterSelector"), ("spec", "deletionStrategy")
_SHUTDOWN = "shutdownAfterJobFinishes"
_LEAST = {"ttlSecondsAfterFinished": 0, "backoffLimit": 0, "activeDeadlineSeconds": 1, "preRunningDeadlineSeconds": 1}
_DELETIONS = ("DeleteWorkers", "DeleteCluster", "DeleteSelf")  # in the order that they must come


@for_objects(GROUP, "RayJob")
def job_spec(obj: Object, state: DesiredState) -> Iterator[Problem]:
    cluster, spec = Cluster(obj), mapping(obj.body, "spec")
    faults = [*_lifetime(cluster, spec), *_submission(cluster, spec), *_deletion(cluster, spec)]
    faults += embedded(obj, "runtimeEnvYAML")[1]
    for path, message, help in faults:
        yield error("ray/invalid-spec", obj.at(*path), message, help)


@for_objects(GROUP, "RayJob")
def default_submitter(obj: Object, state: DesiredState) -> Iterator[Problem]:
    cluster = Cluster(obj)
    if cluster.mode != "K8sJobMode" or cluster.is_borrowed or dig(obj.body, *SUBMITTER) is not None:
        return
    root = (*cluster.head.path, "template", "spec")
    fields = ("nodeSelector", "affinity", "tolerations", "imagePullSecrets")
    if lacking := [field for field in fields if dig(obj.body, *root, field)]:
        message = f"the pod that submits this job runs the head's image without the head's {listing(lacking)}"
        help = "add a submitterPodTemplate with the same, or set submissionMode: SidecarMode"
        yield warning("ray/submitter-not-placed", obj.at(*root, lacking[0]), message, help)


def _lifetime(cluster: Cluster, spec: Json) -> Iterator[Fault]:
    for field, least in _LEAST.items():
        yield from too_low(cluster.obj, ("spec", field), least)
    asked = {"suspend": spec.get("suspend") is True}
    asked |= {field: count_at(cluster.obj, ("spec", field), 0) > 0 for field in _LEAST}
    for field in ("suspend", "ttlSecondsAfterFinished"):
        if asked[field] and not spec.get(_SHUTDOWN):
            yield ("spec", field), f"{field} is for a job that deletes its cluster", f"set {_SHUTDOWN}: true"
    for field in ("suspend", "backoffLimit"):
        if asked[field] and cluster.is_borrowed:
            yield ("spec", field), f"a job on another's cluster cannot have {field}", "remove it, or clusterSelector"
    if asked["backoffLimit"] and cluster.mode == "InteractiveMode":
        yield ("spec", "backoffLimit"), "a job in InteractiveMode cannot be retried", "remove it"


def _submission(cluster: Cluster, spec: Json) -> Iterator[Fault]:
    if cluster.is_borrowed and not text(spec, "clusterSelector", "ray.io/cluster"):
        yield _SELECTOR, "this names no cluster", "add the key ray.io/cluster, with a RayCluster's name"
    elif not cluster.is_borrowed and spec.get("rayClusterSpec") is None:
        yield ("spec",), "this RayJob has no cluster to run on", "add rayClusterSpec or clusterSelector"
    if cluster.mode == "SidecarMode":
        yield from restart_policy(cluster.head, "SidecarMode")
        for field in ("clusterSelector", "submitterPodTemplate", "submitterConfig"):
            if cluster.is_borrowed if field == "clusterSelector" else spec.get(field) is not None:
                yield ("spec", field), f"a job in SidecarMode cannot have {field}", "remove it, or use K8sJobMode"
    if cluster.mode != "InteractiveMode" and not _is_resource_map(text(spec, "entrypointResources") or "{}"):
        help = """write one such as '{"TPU": 1}'"""
        yield ("spec", "entrypointResources"), "entrypointResources is not a JSON map of numbers", help


def _is_resource_map(written: str) -> bool:
    try:
        resources = json.loads(written)
    except (ValueError, RecursionError):
        return False
    return isinstance(resources, dict) and all(type(amount) in (int, float) for amount in resources.values())


def _deletion(cluster: Cluster, spec: Json) -> Iterator[Fault]:
    if not isinstance(strategy := spec.get("deletionStrategy"), dict):
        return
    old: list[KeyPath] = [
        (*_STRATEGY, field) for field in ("onSuccess", "onFailure") if strategy.get(field) is not None
    ]
    rules: list[KeyPath] = [(*_STRATEGY, "deletionRules", index) for index, _ in entries(strategy, "deletionRules")]
    if len(old) != (0 if rules else 2):
        yield (
            _STRATEGY,
            "a deletionStrategy has either deletionRules, or both onSuccess and onFailure",
            "write one form",
        )
    if rules and spec.get(_SHUTDOWN):
        yield ("spec", _SHUTDOWN), f"a job cannot have both deletionRules and {_SHUTDOWN}", "remove one"
    for at in ((*each, "policy") for each in (*old, *rules)):
        policy = text(cluster.obj.body, *at)
        if cluster.is_borrowed and policy in _DELETIONS[:2]:
            yield at, f"a job on another's cluster cannot use {policy}", "use DeleteSelf or DeleteNone"
        elif cluster.autoscales and policy == "DeleteWorkers":
            yield at, "the workers of an autoscaled cluster cannot be deleted alone", "use DeleteCluster"
        elif spec.get(_SHUTDOWN) and policy == "DeleteNone" and not rules:
            yield at, f"DeleteNone contradicts {_SHUTDOWN}", "remove one"
    yield from _deletion_order(cluster.obj, rules)


def _deletion_order(obj: Object, rules: list[KeyPath]) -> Iterator[Fault]:
    delays: dict[str, dict[str, KeyPath]] = {}  # by status, then by policy
    for rule in rules:
        at, policy = (*rule, "condition"), text(obj.body, *rule, "policy")
        yield from too_low(obj, (*at, "ttlSeconds"))
        if not (status := text(obj.body, *at, "jobStatus") or text(obj.body, *at, "jobDeploymentStatus")):
            yield at, "this rule's condition has no status", "add jobStatus or jobDeploymentStatus"
        elif policy in delays.setdefault(status, {}):
            yield rule, f"there are two rules to {policy} on {status}", "remove one"
        else:
            delays[status][policy] = (*at, "ttlSeconds")
    for status, of in delays.items():
        for first, then in pairwise(policy for policy in _DELETIONS if policy in of):
            if count_at(obj, of[then], 0) < (least := count_at(obj, of[first], 0)):
                yield of[then], f"on {status}, {then} would come before {first}", f"set ttlSeconds to {least} or more"
