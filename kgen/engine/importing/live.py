"""A live cluster as input, read with get and list alone."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TypeVar

from kgen.cluster import Cluster, Refused
from kgen.core.findings import KgenError
from kgen.core.objects import Json, Object, entries, mapping, text
from kgen.engine.importing.inputs import Input
from kgen.engine.importing.spellings import KUEUE
from kgen.systems.knative.importing import flags_of
from kgen.systems.kserve.pods.components import COMPONENTS, GROUP, MODE_ANNOTATION, MODES
from kgen.systems.kueue.render import configuration

T = TypeVar("T")

# Configuration, that is. Workloads and the like are a cluster's state.
_KINDS = {
    KUEUE: (
        *("Topology", "ResourceFlavor", "Cohort", "ClusterQueue", "LocalQueue", "WorkloadPriorityClass"),
        *("AdmissionCheck", "ProvisioningRequestConfig", "MultiKueueConfig", "MultiKueueCluster"),
    ),
    GROUP: (
        *("InferenceService", "ServingRuntime", "ClusterServingRuntime", "ClusterStorageContainer"),
        *("InferenceGraph", "TrainedModel"),
    ),
}
# What the API server and the webhooks fill in under `spec`. A map that is left empty goes too.
_DEFAULTS: dict[str, Json] = {
    "ClusterQueue": {
        "queueingStrategy": ["BestEffortFIFO"],
        "stopPolicy": ["None"],
        "flavorFungibility": {"whenCanBorrow": ["MayStopSearch", "Borrow"], "whenCanPreempt": ["TryNextFlavor"]},
        "preemption": {
            "reclaimWithinCohort": ["Never"],
            "withinClusterQueue": ["Never"],
            "borrowWithinCohort": {"policy": ["Never"]},
        },
    },
    "LocalQueue": {"stopPolicy": ["None"]},
    "AdmissionCheck": {"retryDelayMinutes": [15]},
    "InferenceService": {"predictor": {"model": {"name": [""], "resources": [{}]}}},
}


def read_cluster(cluster: Cluster) -> Input:
    found = Input()
    found.context = cluster.context
    resources = [resource for group in _KINDS for kind in _KINDS[group] if (resource := cluster.resource(group, kind))]
    if not resources:
        message = f"the cluster of the context {cluster.context} has neither Kueue nor KServe"
        raise KgenError(message, "choose another with --context; see `kubectl config get-contexts`")
    bodies = [body for items in cluster.each(cluster.list, resources) for body in items]
    found.default_mode = _default_mode(bodies)
    found.objects = [Object(_without_defaults(body), {(): ()}) for body in bodies if _is_the_users(body)]

    def optional(read: Callable[[Cluster], T], missing: str) -> T | None:
        try:
            return read(cluster)
        except Refused as refused:
            if refused.status != 403:
                raise
            found.unread.append(f"{missing}: {refused}")
            return None

    found.nodes = optional(_nodes, "the platforms have no sizes") or []
    if cluster.resource(KUEUE, "ClusterQueue"):
        found.kueue_configuration = optional(_kueue_configuration, "Kueue's configuration is not known") or ""
    if any(body["kind"] == "InferenceService" for body in bodies):
        found.objects += optional(_knative_flags, "Knative's flags were not imported") or []
        found.default_mode = found.default_mode or optional(_configured_mode, "KServe's default mode is not known")
    return found


def _is_the_users(body: Json) -> bool:
    """Not what KServe is installed with, and nothing that is on its way out."""
    kind, name = body["kind"], text(body, "metadata", "name")
    is_shipped = kind == "ClusterServingRuntime" and name.startswith("kserve-")
    is_shipped |= (kind, name) == ("ClusterStorageContainer", "default")
    return not is_shipped and "deletionTimestamp" not in mapping(body, "metadata")


def _without_defaults(body: Json) -> Json:
    spec = mapping(body, "spec")
    _strip(spec, _DEFAULTS.get(body["kind"], {}))
    if body["kind"] == "InferenceService":
        annotations = mapping(body, "metadata", "annotations")
        if annotations.get("modelFormat") == text(spec, "predictor", "model", "modelFormat", "name"):
            del annotations["modelFormat"]
        for _, container in (each for key in COMPONENTS for each in entries(spec, key, "containers")):
            _strip(container, {"resources": [{}]})
    return body


def _strip(fields: Json, defaults: Json) -> None:
    for key in defaults.keys() & fields.keys():
        if isinstance(defaults[key], list):
            if fields[key] in defaults[key]:
                del fields[key]
        elif isinstance(fields[key], dict):
            _strip(fields[key], defaults[key])
            if not fields[key] and key != "predictor":
                del fields[key]


def _nodes(cluster: Cluster) -> list[Json]:
    resource = cluster.resource("", "Node")
    return cluster.list(resource) if resource else []


def _config_map(cluster: Cluster, namespace: str, name: str) -> Json:
    resource = cluster.resource("", "ConfigMap")
    return (resource and cluster.get(resource, name, namespace)) or {}


def _kueue_configuration(cluster: Cluster) -> str:
    return text(_config_map(cluster, "kueue-system", "kueue-manager-config"), "data", configuration.KEY)


def _knative_flags(cluster: Cluster) -> list[Object]:
    """The flags that are set, in a partial object as kgen renders it: the rest is the installation's."""
    operator = cluster.resource("operator.knative.dev", "KnativeServing")
    installed = next(iter(cluster.list(operator)), None) if operator else None
    body = installed or _config_map(cluster, "knative-serving", "config-features")
    if not body:
        return []
    flags = flags_of(Object(body, {(): ()}))
    metadata = {key: body["metadata"][key] for key in ("name", "namespace")}
    fields = {"spec": {"config": {"features": flags}}} if installed else {"data": flags}
    partial = {"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": metadata, **fields}
    return [Object(partial, {(): ()})] if flags or installed else []


def _default_mode(bodies: list[Json]) -> str | None:
    """The mode that KServe gave a service which named none."""
    unnamed = (body for body in bodies if MODE_ANNOTATION not in mapping(body, "metadata", "annotations"))
    return next(filter(None, (MODES.get(text(body, "status", "deploymentMode")) for body in unnamed)), None)


def _configured_mode(cluster: Cluster) -> str | None:
    deploy = text(_config_map(cluster, "kserve", "inferenceservice-config"), "data", "deploy")
    try:
        return MODES.get(text(json.loads(deploy), "defaultDeploymentMode"))
    except ValueError:
        return None
