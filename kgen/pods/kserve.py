"""The pods that KServe makes of an InferenceService, whether kgen rendered it or not."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from kgen.findings import KeyPath, Place
from kgen.objects import Json, Object, entries, mapping, sequence, text
from kgen.pods.pod import Pod
from kgen.quantity import Quantity

GROUP = "serving.kserve.io"
MODE_ANNOTATION = "serving.kserve.io/deploymentMode"
MAIN_CONTAINER = "kserve-container"
COMPONENTS = ("predictor", "transformer", "explainer")
MODES = {"Knative": "knative", "Serverless": "knative", "Standard": "standard", "RawDeployment": "standard"}

# The predictor's shapes from before `model`, each with the format that KServe turns it into.
OLD_SHAPES = {
    name: name
    for name in (
        "sklearn",
        "xgboost",
        "tensorflow",
        "pytorch",
        "triton",
        "onnx",
        "huggingface",
        "pmml",
        "lightgbm",
        "paddle",
    )
}
# Keys of a component that hold its main container, with a few fields of their own.
IMPLEMENTATIONS = ("model", *OLD_SHAPES, "art")
MODEL_FIELDS = frozenset(
    {
        "modelFormat",
        "runtime",
        "runtimeVersion",
        "protocolVersion",
        "storageUri",
        "storage",
        "confidential",
        "type",
        "config",
    }
)
# Keys of a component that are not part of its pod.
COMPONENT_FIELDS = frozenset(
    {"minReplicas", "maxReplicas", "scaleTarget", "scaleMetric", "scaleMetricType", "autoScaling", "timeout", "logger"}
    | {"containerConcurrency", "canaryTrafficPercent", "batcher", "labels", "annotations", "deploymentStrategy", "name"}
    | {"storageUris", "storageContainerName", "workerSpec", *IMPLEMENTATIONS}
)
DEFAULT_RESOURCES = {"cpu": "1", "memory": "2Gi"}  # as shipped: for requests and limits, filled in key by key
_QUEUE_PROXY = {"cpu": Quantity.parse("25m")}

Runtimes = dict[tuple[str, str], Object]  # by namespace, empty for a ClusterServingRuntime, and name


class ComponentPod(Pod):
    """A predictor's, transformer's or explainer's pod."""

    owner: Object
    component: str
    mode: str  # knative, standard, or what else the annotation says
    fields: Json  # the component as written
    implementation: str | None  # the key that holds the main container, unless that is in `containers`
    runtime: Object | None  # the ServingRuntime merged into it, where that is among the objects


def is_service(obj: Object) -> bool:
    return obj.body.get("kind") == "InferenceService" and obj.group == GROUP


def mode_of(service: Object, default: str) -> str:
    written = text(service.body, "metadata", "annotations", MODE_ANNOTATION)
    return MODES.get(written, written or default)


def runtimes_in(objects: Iterable[Object]) -> Runtimes:
    kinds = ("ServingRuntime", "ClusterServingRuntime")
    return {(obj.namespace, obj.name): obj for obj in objects if obj.body.get("kind") in kinds and obj.group == GROUP}


def component_pods(service: Object, default_mode: str, runtimes: Runtimes) -> list[ComponentPod]:
    spec, mode = mapping(service.body, "spec"), mode_of(service, default_mode)
    return [_pod(service, name, mode, runtimes) for name in COMPONENTS if isinstance(spec.get(name), dict)]


def _pod(service: Object, component: str, mode: str, runtimes: Runtimes) -> ComponentPod:
    fields, metadata = service.body["spec"][component], mapping(service.body, "metadata")
    implementation = next((key for key in IMPLEMENTATIONS if isinstance(fields.get(key), dict)), None)
    runtime = _runtime(mapping(fields, "model"), service.namespace, runtimes) if runtimes else None
    spec = {key: value for key, value in fields.items() if key not in COMPONENT_FIELDS}
    containers = list(sequence(fields, "containers"))
    if implementation:
        main = {key: value for key, value in fields[implementation].items() if key not in MODEL_FIELDS}
        containers.insert(0, main | {"name": MAIN_CONTAINER})
    spec["containers"] = containers
    if runtime:
        spec = _over_runtime(mapping(runtime.body, "spec"), spec)
    # A runtime that is named but not seen may set any resources.
    if spec["containers"] and (runtime or not text(fields, "model", "runtime")):
        spec["containers"][0] = _with_default_resources(spec["containers"][0])
    inherited = {key: mapping(metadata, key) | mapping(fields, key) for key in ("labels", "annotations")}

    def at(*path: str | int) -> Place:
        return service.at(*_path_in_service(fields, component, implementation, path))

    pod = ComponentPod(
        f"the {component}",
        "component",
        service.namespace,
        {"metadata": inherited, "spec": spec},
        at,
        owner=service,
        replicas=_replicas(fields, mode),
        sidecars=_QUEUE_PROXY if mode == "knative" else None,
    )
    pod.component, pod.mode, pod.fields, pod.implementation, pod.runtime = (
        component,
        mode,
        fields,
        implementation,
        runtime,
    )
    return pod


def _path_in_service(fields: Json, component: str, implementation: str | None, path: KeyPath) -> KeyPath:
    match path:
        case ("metadata", "labels" | "annotations" as part, key, *_) if key not in mapping(fields, part):
            return ("metadata", part, key)
        case ("spec", "containers", int(index), *rest) if implementation:
            return ("spec", component, *(("containers", index - 1) if index else (implementation,)), *rest)
    return ("spec", component, *path[1:])


def _replicas(fields: Json, mode: str) -> tuple[int, int | None]:
    """Without a maximum Knative has no bound, and the HPA stays at the minimum."""
    least, most = fields.get("minReplicas"), fields.get("maxReplicas")
    least = least if type(least) is int else 1
    if type(most) is int and most > 0:
        return least, most
    return least, None if mode == "knative" else max(least, 1)


def _runtime(model: Json, namespace: str, runtimes: Runtimes) -> Object | None:
    """The runtime that is named, or else one in the namespace that volunteers for the format."""
    if name := text(model, "runtime"):
        return runtimes.get((namespace, name)) or runtimes.get(("", name))
    wanted = text(model, "modelFormat", "name")
    volunteers = (
        runtime
        for (home, _), runtime in runtimes.items()
        if home == namespace
        for _, served in entries(runtime.body, "spec", "supportedModelFormats")
        if served.get("name") == wanted and served.get("autoSelect") is True
    )
    return next(volunteers, None)


def _over_runtime(runtime: Json, spec: Json) -> Json:
    """The component's own items stay first in each list, so that their paths still lead to the service."""
    merged = {key: runtime[key] for key in ("affinity", "tolerations", "schedulerName") if key in runtime} | spec
    if "nodeSelector" in runtime:
        merged["nodeSelector"] = mapping(runtime, "nodeSelector") | mapping(spec, "nodeSelector")
    if "volumes" in runtime:
        merged["volumes"] = _joined(sequence(spec, "volumes"), sequence(runtime, "volumes"), "name")
    theirs = {text(container, "name"): container for _, container in entries(runtime, "containers")}
    own = [_over_container(theirs.get(text(each, "name"), {}), each) for each in spec["containers"]]
    merged["containers"] = _joined(own, list(theirs.values()), "name")
    return merged


def _over_container(theirs: Json, own: Any) -> Any:
    if not isinstance(own, dict):
        return own
    merged = theirs | own
    sides = {
        side: mapping(theirs, "resources", side) | mapping(own, "resources", side) for side in ("requests", "limits")
    }
    merged["resources"] = mapping(merged, "resources") | sides
    for field, key in (("env", "name"), ("volumeMounts", "mountPath")):
        if field in theirs:
            merged[field] = _joined(sequence(own, field), sequence(theirs, field), key)
    return merged


def _joined(own: list[Any], theirs: list[Any], key: str) -> list[Any]:
    taken = {text(item, key) for item in own}
    return own + [item for item in theirs if text(item, key) not in taken]


def _with_default_resources(container: Any) -> Any:
    if not isinstance(container, dict):
        return container
    resources = mapping(container, "resources")
    sides = {side: DEFAULT_RESOURCES | mapping(resources, side) for side in ("requests", "limits")}
    return container | {"resources": resources | sides}
