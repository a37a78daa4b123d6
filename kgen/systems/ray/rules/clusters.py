"""What KubeRay asks of a cluster. Its controller finds these after the object is stored, and then starts nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error, warning
from kgen.core.objects import Object, dig, entries, mapping, text
from kgen.core.state import DesiredState
from kgen.core.workloads import count_at
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import Fault, shown
from kgen.engine.operators import too_low
from kgen.systems.kubernetes.rules.labels import labels
from kgen.systems.ray import GROUP
from kgen.systems.ray.pods import CLUSTER_AT, RAY_CONTAINER, TOLERANT, Cluster, Group

_V2 = "RAY_enable_autoscaler_v2"
_REDIS = "gcsFaultToleranceOptions"
_STORAGE = "ray.io/external-storage-namespace"


@for_objects(GROUP, *CLUSTER_AT)
def cluster_spec(obj: Object, state: DesiredState) -> Iterator[Problem]:
    if not (cluster := Cluster(obj)).spec:
        return
    faults = [*_group_names(cluster), *_redis(cluster), *_autoscaler(cluster), *_authentication(cluster)]
    for group in cluster.groups:
        faults += _group(obj, group)
        yield from labels(mapping(group.fields, "labels"), obj.at, (*group.path, "labels"))
    if obj.kind != "RayCluster" and text(cluster.spec, "upgradeStrategy", "type"):
        faults.append(
            ((*cluster.path, "upgradeStrategy"), f"a {obj.kind}'s cluster has no upgradeStrategy", "remove it")
        )
    for path, message, help in faults:
        yield error("ray/invalid-spec", obj.at(*path), message, help)


@for_objects(GROUP, *CLUSTER_AT)
def replicas(obj: Object, state: DesiredState) -> Iterator[Problem]:
    for group in Cluster(obj).workers:
        at, (least, most) = (*group.path, "replicas"), group.bounds
        if least <= most and not least <= (written := count_at(obj, at, least)) <= most:
            bound, limit = ("minReplicas", least) if written < least else ("maxReplicas", most)
            message = f"{group.what} gets {limit} replicas, its {bound}, and not {written}"
            yield warning("ray/replicas-out-of-bounds", obj.at(*at), message, f"write {limit}, or change {bound}")


def restart_policy(group: Group, needs: str) -> Iterator[Fault]:
    at = ("template", "spec", "restartPolicy")
    if text(group.fields, *at) not in ("", "Never"):
        yield (*group.path, *at), f"{needs} needs {group.what} never to restart", "write Never, or remove it"


def _group(obj: Object, group: Group) -> Iterator[Fault]:
    params = mapping(group.fields, "rayStartParams")
    for key in ("num-cpus", "num-gpus", "memory", "resources"):
        if params.get(key) and mapping(group.fields, "resources"):
            message = f"{group.what} gives Ray's resources both here and under resources"
            yield (*group.path, "rayStartParams", key), message, "keep one of the two"
    if "labels" in params:
        yield (*group.path, "rayStartParams", "labels"), "KubeRay sets Ray's labels itself", "use the group's labels"
    for field in ("minReplicas", "maxReplicas", "idleTimeoutSeconds"):
        yield from too_low(obj, (*group.path, field))
    least, most = group.bounds
    if least > most:
        message = f"minReplicas is {least}, above the maxReplicas of {most}"
        yield (*group.path, "minReplicas"), message, "lower it, or raise maxReplicas"


def _group_names(cluster: Cluster) -> Iterator[Fault]:
    """A name is a label of the group's pods and, lower-cased and cut short, part of their names."""
    seen, prefix = set(), cluster.obj.name + ("" if cluster.obj.kind == "RayCluster" else "-xxxxx")
    for group in (group for group in cluster.workers if group.name):
        at, kept = (*group.path, "groupName"), group.name[: max(49 - len(prefix), 0)]
        if group.name in seen:
            yield at, f"there are two groups named {group.name}", "rename one"
        elif not (names.is_label_value(group.name) and names.is_subdomain(f"x-{kept.lower()}-worker")):
            help = f"write one such as {names.as_dns_label(group.name)}"
            yield at, f"no pod can be named after the group {shown(group.name)}", help
        seen.add(group.name)


def _variables(cluster: Cluster) -> dict[str, KeyPath]:
    """Those of the head's Ray container."""
    at = (*cluster.head.path, *RAY_CONTAINER, "env")
    return {text(each, "name"): (*at, index) for index, each in entries(cluster.obj.body, *at)}


def _redis(cluster: Cluster) -> Iterator[Fault]:
    written = _variables(cluster)
    for holder, keys in (
        ((*cluster.head.path, "rayStartParams"), ("redis-username", "redis-password")),
        (("metadata", "annotations"), (TOLERANT, _STORAGE)),
    ):
        written |= {key: (*holder, key) for key in keys if dig(cluster.obj.body, *holder, key)}
    refused = dict.fromkeys(("redis-username", "REDIS_USERNAME"), f"use {_REDIS}.redisUsername")
    if cluster.spec.get(_REDIS) is not None:
        refused |= dict.fromkeys(("redis-password", "REDIS_PASSWORD"), f"use {_REDIS}.redisPassword")
        refused[TOLERANT] = f"remove it: {_REDIS} turns fault tolerance on"
        refused[_STORAGE] = f"use {_REDIS}.externalStorageNamespace"
    if cluster.spec.get(_REDIS) is not None or not cluster.is_fault_tolerant:
        refused["RAY_REDIS_ADDRESS"] = f"use {_REDIS}.redisAddress"
    return ((written[key], f"KubeRay refuses {key} here", help) for key, help in refused.items() if key in written)


def _autoscaler(cluster: Cluster) -> Iterator[Fault]:
    obj, switch = cluster.obj, _variables(cluster).get(_V2)
    version = text(cluster.spec, "autoscalerOptions", "version")
    is_switched = switch is not None and text(obj.body, *switch, "value") in ("1", "true")
    yield from too_low(obj, (*cluster.path, "autoscalerOptions", "idleTimeoutSeconds"))
    if switch and is_switched and not cluster.autoscales:
        yield switch, f"{_V2} is set, and autoscaling is off", "set enableInTreeAutoscaling: true, or remove it"
    elif switch and version and cluster.autoscales:
        yield switch, f"both {_V2} and autoscalerOptions.version are set", "remove the variable"
    for group in cluster.groups if cluster.autoscales and version == "v2" else ():
        yield from restart_policy(group, "the autoscaler v2")
    for group in cluster.workers:
        if cluster.autoscales and group.fields.get("suspend") is True:
            yield (*group.path, "suspend"), "an autoscaled group cannot be suspended", "set maxReplicas to 0 instead"
        if group.fields.get("idleTimeoutSeconds") is not None and version != "v2" and not is_switched:
            message = "only the autoscaler v2 has a timeout for each group"
            yield (*group.path, "idleTimeoutSeconds"), message, "set autoscalerOptions.version to v2, or remove it"


def _authentication(cluster: Cluster) -> Iterator[Fault]:
    options, at = mapping(cluster.spec, "authOptions"), (*cluster.path, "authOptions")
    by_token, by_kubernetes = options.get("mode") == "token", options.get("enableK8sTokenAuth") is True
    if by_kubernetes and cluster.obj.kind != "RayCluster":
        yield (*at, "enableK8sTokenAuth"), f"a {cluster.obj.kind} cannot use Kubernetes' tokens", "remove it"
    elif by_kubernetes and not by_token:
        yield (*at, "enableK8sTokenAuth"), "Kubernetes' tokens need the mode token", "set authOptions.mode to token"
    elif by_kubernetes and options.get("secretName"):
        yield (*at, "secretName"), "with Kubernetes' tokens there is no Secret", "remove it, or enableK8sTokenAuth"
    minor = 55 if by_kubernetes else 52
    written = re.match(r"\s*v?([0-9]{1,9})\.([0-9]{1,9})", text(cluster.spec, "rayVersion"))
    if by_token and not (written and (int(written[1]), int(written[2])) >= (2, minor)):
        place = (*cluster.path, "rayVersion") if "rayVersion" in cluster.spec else (*at, "mode")
        yield place, f"these tokens need a rayVersion of 2.{minor}.0 or later", "run such a Ray, and set rayVersion"
