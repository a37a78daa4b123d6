"""The pods that KServe makes of an InferenceService, whether kgen rendered it or not."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from kgen.core import names
from kgen.core.findings import KeyPath, Place, Problem
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.quantity import ZERO, Quantity
from kgen.core.state import DesiredState
from kgen.core.workloads import Amounts, Pod, Workload
from kgen.engine.check.wording import only_if, spelling
from kgen.systems.knative.flags import MULTI_CONTAINER, POD_FIELDS, VOLUME_SOURCES, VOLUME_WRITE
from kgen.systems.knative.revisions import QUEUE_PROXY as QUEUE_PROXY
from kgen.systems.knative.revisions import SCALER, Revision, proxy_requests
from kgen.systems.kserve.pods import placeholders, workers
from kgen.systems.kserve.pods.canaries import canary_replicas, over_stable, replicas_left
from kgen.systems.kserve.pods.merging import merge, path_in
from kgen.systems.kserve.pods.runtimes import (
    DEFAULT_RESOURCES,
    WORKER_CONTAINER,
    Model,
    Runtime,
    over_runtime,
)
from kgen.systems.kserve.pods.runtimes import GROUP as GROUP
from kgen.systems.kserve.pods.runtimes import MAIN_CONTAINER as MAIN_CONTAINER
from kgen.systems.kserve.pods.runtimes import Runtimes as Runtimes
from kgen.systems.kserve.pods.storage import MODELCAR, has_model_containers, storage_mounts, storage_scheme
from kgen.systems.kubernetes.workloads import surge

MODE_ANNOTATION = "serving.kserve.io/deploymentMode"
COMPONENTS = ("predictor", "transformer", "explainer")
MODES = {"Knative": "knative", "Serverless": "knative", "Standard": "standard", "RawDeployment": "standard"}
MODEL_MESH = "ModelMesh"  # a mode in which another controller serves the model, from pods of its own

# The predictor's shapes from before `model`, each with the format that KServe turns it into. The first one wins.
_OLD = ("sklearn", "tensorflow", "xgboost", "pytorch", "triton", "onnx", "huggingface", "pmml", "lightgbm", "paddle")
OLD_SHAPES = {name: name for name in _OLD}
# Keys of a component that hold its main container, with a few fields of their own.
IMPLEMENTATIONS = (*OLD_SHAPES, "model", "art")
MODEL_FIELDS = frozenset(
    {"modelFormat", "runtime", "runtimeVersion", "protocolVersion", "storageUri", "storage"}
    | {"confidential", "type", "config"}
)
# Keys of a component that are not part of its pod.
COMPONENT_FIELDS = frozenset(
    {"minReplicas", "maxReplicas", "scaleTarget", "scaleMetric", "scaleMetricType", "autoScaling", "timeout", "logger"}
    | {"containerConcurrency", "canaryTrafficPercent", "batcher", "labels", "annotations", "deploymentStrategy", "name"}
    | {"storageUris", "storageContainerName", "workerSpec", *IMPLEMENTATIONS}
)
TRANSFORMER_CONTAINER = "transformer-container"
# Fields of a component that are not in its pods' template. Knative keeps even the replicas in a revision.
_BESIDE_THE_POD = {
    "knative": ("canaryTrafficPercent",),
    "standard": (
        *("minReplicas", "maxReplicas", "scaleMetric", "scaleMetricType", "scaleTarget", "autoScaling"),
        *("timeout", "deploymentStrategy"),
    ),
}
_IN_PLACE = "patch deploymentStrategy.rollingUpdate.maxUnavailable to 1"
_V2_FORMATS, _V2_SHAPES = ("triton", "vLLM"), ("onnx", "huggingface")
# What injected sidecars request, as shipped. One agent serves both a logger and a batcher.
_AGENT = {"cpu": Quantity.parse("100m"), "memory": Quantity.parse("100Mi")}


class ComponentPod(Pod):
    """A predictor's, transformer's or explainer's pod."""

    role = "component"
    component: str
    root: KeyPath  # of `fields` in the service: longer than ("spec", component) for a canary and for workers
    mode: str  # knative, standard or ModelMesh
    fields: Json  # the component as written, and for a canary with what it inherits
    uri: str | None = None  # of its single model; empty where `storage.path` stands for it
    templated: tuple[tuple[KeyPath, Json], ...] = ()  # its containers with placeholders, before KServe fills them in
    implementation: str | None = None  # the key that holds the main container, unless that is in `containers`
    model: Model | None = None  # what it asks of a runtime, if it needs one
    served_by: Runtime | None = None  # the runtime merged into it, shipped or among the objects
    layout: workers.Layout | None = None  # of a multi-node predictor

    @property
    def owner(self) -> Object:
        """The service."""
        return self.workload.obj

    @property
    def runtime(self) -> Object | None:
        """The runtime merged into it, where that is among the objects."""
        return self.served_by.obj if self.served_by else None

    @property
    def is_worker(self) -> bool:
        return self.root[-1] == "workerSpec"

    @property
    def is_canary(self) -> bool:
        return self.root[1] == "canary"

    @property
    def has_own_initializer(self) -> bool:
        """KServe then fetches and mounts nothing."""
        return any(each.get("name") == "storage-initializer" for _, each in entries(self.spec, "initContainers"))

    @property
    def child(self) -> str:
        """The name of the Deployment or the Knative Service that KServe makes for it."""
        if self.is_worker:
            return f"{self.owner.name}-predictor-worker"
        return "-".join(filter(None, (self.owner.name, text(self.fields, "name"), self.component)))

    @property
    def is_whole(self) -> bool:
        """False when a runtime that kgen cannot see may add any container, volume or amount."""
        return self.model is None or self.served_by is not None

    def writes(self, *path: str | int) -> bool:
        """Whether the service itself has the field at this path of the pod, rather than a runtime or a default."""
        return dig(self.owner.body, *_path_in_service(self, path)) is not None

    @property
    def own_fields(self) -> Json:
        """It inherits the service's labels and annotations, which are checked there."""
        return self.fields

    @property
    def added_labels(self) -> Json:
        return {f"{GROUP}/inferenceservice": self.owner.name}

    @cached_property
    def added_volumes(self) -> list[str] | None:  # type: ignore[override]
        return [mount.volume for mount in storage_mounts(self.fields)] if self.is_whole else None

    def is_judged_elsewhere(self, *path: str | int) -> bool:
        match path:
            case ("spec", "containers"):
                return True
            case ("spec", "containers", int(index), "image") if not self.runtime:
                is_unseen = not self.is_whole and dig(self.template, *path[:3], "name") == TRANSFORMER_CONTAINER
                return bool(self.implementation or self.is_worker) and (index == 0 or is_unseen)
        return super().is_judged_elsewhere(*path)

    def explained(self, problem: Problem, *path: str | int) -> Problem:
        """Its runtime, and KServe's CRD, have their part in some faults."""
        match problem.code, path:
            case "kubernetes/repeated-env", _:
                return problem._replace(
                    severity="error", message=problem.message.replace("a server-side apply", "KServe's CRD")
                )
            case "kubernetes/duplicate", _ if not self.is_whole or (
                self.served_by and self.served_by.spec.get("volumes")
            ):
                return only_if(False, problem)  # KServe's merge makes one of all that share a name
            case "kubernetes/invalid-volume", _:
                return problem._replace(
                    help="remove one; if the runtime has a volume of this name, the two merge, so rename this one"
                )
            case "kubernetes/request-above-limit", (*resources, str(name)):
                return self._with_unwritten_side(problem, tuple(resources), name)
        return problem

    def _with_unwritten_side(self, problem: Problem, path: KeyPath, name: str) -> Problem:
        origin = f"that of the runtime {self.served_by.name}" if self.served_by else "KServe's default"
        has_request, has_limit = (self.writes(*path, side, name) for side in ("requests", "limits"))
        request, limit = (Quantity.maybe(dig(self.template, *path, side, name)) for side in ("requests", "limits"))
        if has_request and not has_limit:
            message, help = f"{problem.message}, which is {origin}", f"add a limit of {request} or more"
            return problem._replace(at=self.at(*path, "requests", name), message=message, help=help)
        if has_limit and not has_request:
            key = spelling(
                self.at(*path, "limits", name), f"resources.{names.SHORT_RESOURCES.get(name, name)}", "a request"
            )
            return problem._replace(
                message=f"{problem.message}; the request is {origin}", help=f"add {key} of {limit} or less"
            )
        return problem

    def restarts_for(self, changed: KeyPath) -> bool:
        """KServe copies a service's labels and annotations to the pods of all its components."""
        match changed:
            case ("spec", component, key, *_) if component in COMPONENTS:
                return component == self.component and key not in _BESIDE_THE_POD.get(self.mode, ())
        return changed[0] == "metadata"


# KServe writes plural storageUris into the Knative Service. The singular is injected after Knative has looked.
_DOWNLOAD = (POD_FIELDS["initContainers"], VOLUME_SOURCES["emptyDir"])
_STORAGE_SCHEMES = {
    "pvc": (VOLUME_SOURCES["persistentVolumeClaim"], VOLUME_WRITE),
    "oci": (*_DOWNLOAD, MULTI_CONTAINER, POD_FIELDS["shareProcessNamespace"]),
    "oci+native": (VOLUME_SOURCES["image"],),
}


class KnativeComponent(ComponentPod, Revision):
    """One for which KServe writes a Knative Service."""

    timeout_field = "timeout"
    resources_holder, timeout_holder = "the component's model or container", "the component's timeout"

    @property
    def full_name(self) -> str:
        return f"{self.owner.name}'s {self.component}"

    @property
    def way_out(self) -> str:
        return spelling(self.owner.at(), "mode: standard", "the deploymentMode Standard")

    @property
    def settings(self) -> Json:
        return self.fields

    @cached_property
    def passed_annotations(self) -> Json:
        """KServe writes some itself, and keeps the service's own initial-scale only if it is a whole number."""
        if not self.annotations:
            return {}
        initial = f"{SCALER}/initial-scale"
        is_passed = {
            "maxScale": self.replicas[1] is None,
            "target": self.fields.get("scaleTarget") is None,
            "initial-scale": initial in mapping(self.fields, "annotations")
            or re.fullmatch("[-+]?0*[1-9][0-9]*", text(self.annotations, initial)),
        } | dict.fromkeys(("min-scale", "minScale", "max-scale"))
        gone = {f"{SCALER}/{name}" for name, passes in is_passed.items() if not passes}
        return {key: value for key, value in self.annotations.items() if key not in gone}

    @property
    def metric(self) -> tuple[object, Place]:
        """KServe's webhook has looked at scaleMetric, though only with the service's own class."""
        if not (written := self.fields.get("scaleMetric")):
            return super().metric
        is_unseen = self.writes("metadata", "annotations", f"{SCALER}/class")
        return written if is_unseen else None, self.at("spec", "scaleMetric")

    @property
    def has_added_containers(self) -> bool:
        return has_model_containers(self.fields)

    def added_flags(self) -> Iterator[tuple[str, KeyPath]]:
        for index, storage in entries(self.fields, "storageUris"):
            for flag in _STORAGE_SCHEMES.get(storage_scheme(storage), _DOWNLOAD):
                yield flag.key, ("spec", "storageUris", index)

    def explained(self, problem: Problem, *path: str | int) -> Problem:
        if problem.code != "knative/unmounted-volume" or self.writes(*path) or not self.served_by:
            return super().explained(problem, *path)
        name, runtime = text(self.template, *path, "name"), self.served_by.name
        return problem._replace(
            at=self.at(*(path if self.runtime else path[:2])),
            message=f"Knative refuses the volume {name} of the runtime {runtime}, as nothing mounts it any more",
            help=f"if a volume of yours has taken its mount's path, name that one {name}",
        )


def is_service(obj: Object) -> bool:
    return obj.body.get("kind") == "InferenceService" and obj.group == GROUP


def mode_of(service: Object, default: str) -> str:
    """KServe takes a value that it does not know for its default."""
    written = text(service.body, "metadata", "annotations", MODE_ANNOTATION)
    return written if written == MODEL_MESH else MODES.get(written, default)


def runtimes_of(state: DesiredState) -> Runtimes:
    """For `state.derived`."""
    return Runtimes(state.objects, state.config.cluster.kserve.version)


def service_workloads(service: Object, state: DesiredState) -> Iterator[Workload]:
    """One for each component. A stored service keeps the mode in its status."""
    at = service.origins[()]
    entry = None if service.source or at[:1] != ("inferenceServices",) else state.config.inference_services[str(at[1])]
    mode = MODES.get(text(service.body, "status", "deploymentMode"), state.config.cluster.kserve.mode)
    for pod in component_pods(service, mode, state.derived(runtimes_of)):
        if len(pod.root) == 2 and (component := getattr(entry, pod.component, None)):
            pod.platforms = component.platform
        yield pod.workload


def component_pods(service: Object, default_mode: str, runtimes: Runtimes) -> list[ComponentPod]:
    """Only the standard mode runs workers and the canaries of `spec.canary`."""
    spec, mode = mapping(service.body, "spec"), mode_of(service, default_mode)
    roots: list[KeyPath] = [("spec", name) for name in COMPONENTS if isinstance(spec.get(name), dict)]
    if mode == "standard" and "canary" in spec:
        roots += [
            ("spec", "canary", i, "predictor") for i, each in entries(spec, "canary") if mapping(each, "predictor")
        ]
    pods = [_component(service, root, mode, runtimes) for root in roots]
    if mode == "standard" and pods and pods[0].model and pods[0].model.multi_node:
        pods += _workers(pods[0])
    return pods


def _component(service: Object, root: KeyPath, mode: str, runtimes: Runtimes) -> ComponentPod:
    fields, component, namespace = mapping(service.body, *root), str(root[-1]), service.namespace
    if root[1] == "canary":
        fields = _canary(mapping(service.body, "spec", "predictor"), fields)
    implementation = implementation_of(fields, component)
    model = _model(fields, implementation) if implementation and component == "predictor" else None
    runtime = runtimes.choose(model, namespace) if model and mode != MODEL_MESH else None
    spec = {key: value for key, value in fields.items() if key not in COMPONENT_FIELDS}
    spec["containers"] = containers = list(sequence(fields, "containers"))
    if implementation:
        containers.insert(0, {key: value for key, value in fields[implementation].items() if key not in MODEL_FIELDS})
    if containers and isinstance(main := containers[0], dict):
        if implementation or component != "predictor" or len(containers) == 1 or not main.get("name"):
            main = main | {"name": MAIN_CONTAINER}
        is_defaulted = not model and not (root[1] == "canary" and dig(service.body, *root, "containers"))
        containers[0] = merge({"resources": DEFAULT_RESOURCES}, main) if is_defaulted else main
    if runtime:
        spec = over_runtime(runtime.spec, spec)
    templated = _fill_in(spec["containers"], service) if model and mode != MODEL_MESH else ()
    inherited = runtime.spec if runtime else {}
    metadata = {
        key: mapping(inherited, key) | mapping(service.body, "metadata", key) | mapping(fields, key)
        for key in ("labels", "annotations")
    }
    what = f"the {component}" if len(root) == 2 else f"the canary {text(fields, 'name')}".strip()
    template, replicas = {"metadata": metadata, "spec": spec}, _replicas(mapping(service.body, "spec"), root, mode)
    pod = _pod(what, service, root, fields, template, mode, replicas, _uri(fields, implementation))
    pod.component, pod.implementation, pod.model, pod.served_by = component, implementation, model, runtime
    pod.templated, pod.title = templated, f"{service.name} {component}"
    return pod


def implementation_of(fields: Json, component: str) -> str | None:
    shapes = IMPLEMENTATIONS[:-1] if component == "predictor" else ("art",) if component == "explainer" else ()
    return next((key for key in shapes if key in fields and isinstance(fields[key], dict)), None)


def _canary(stable: Json, canary: Json) -> Json:
    """By then the webhook has turned an old shape of the stable predictor into `model`."""
    if (shape := implementation_of(stable, "predictor")) in OLD_SHAPES and "model" in canary:
        model = stable[shape] | {"modelFormat": {"name": OLD_SHAPES[shape]}}
        stable = {key: value for key, value in stable.items() if key not in OLD_SHAPES} | {"model": model}
    return over_stable(stable, canary)


def _fill_in(containers: list[Json], service: Object) -> tuple[tuple[KeyPath, Json], ...]:
    """Fills in the placeholders of the model's container and a transformer's, and returns those as they were."""
    found = []
    for index, container in entries(containers):
        if index == 0 or container.get("name") == TRANSFORMER_CONTAINER:
            containers[index] = placeholders.filled(container, mapping(service.body, "metadata"))
            if containers[index] is not container:
                found.append((("spec", "containers", index), container))
    return tuple(found)


def _uri(fields: Json, implementation: str | None) -> str | None:
    if implementation:
        written = fields[implementation]
        is_in_storage = implementation != "art" and dig(written, "storage", "path") is not None
        return text(written, "storageUri") or ("" if is_in_storage else None)
    variables = (each for _, each in entries(fields, "containers", 0, "env") if each.get("name") == "STORAGE_URI")
    return text(next(variables, None), "value") or None


def _workers(head: ComponentPod) -> list[ComponentPod]:
    """Also gives the head its share of the GPUs."""
    root, runtime = (*head.root, "workerSpec"), head.served_by
    fields = mapping(head.fields, "workerSpec")
    spec = fields | {"containers": [mapping(fields, "containers", 0) | {"name": WORKER_CONTAINER}]}
    count = 1
    if runtime:
        spec = over_runtime(mapping(runtime.spec, "workerSpec"), spec)
        head.layout = layout = workers.layout(head.spec, spec, runtime.spec)
        head.spec.update(workers.with_gpus(head.spec, layout.head_gpus))
        spec, count = workers.with_gpus(spec, layout.worker_gpus), layout.workers
    template = {"metadata": head.template["metadata"], "spec": spec}
    pod = _pod("the predictor's worker", head.owner, root, fields, template, head.mode, (count, count), head.uri)
    pod.component, pod.model, pod.served_by = head.component, head.model, runtime
    pod.title = head.title
    return [pod] if count else []


def _pod(
    what: str,
    service: Object,
    root: KeyPath,
    fields: Json,
    template: Json,
    mode: str,
    replicas: tuple[int, int | None],
    uri: str | None,
) -> ComponentPod:
    def at(*path: str | int) -> Place:
        own = _path_in_service(pod, path)
        if pod.is_canary and dig(service.body, *own) is None and (stable := _path_in_stable(pod, path)):
            return service.at(*stable)
        if pod.runtime and dig(service.body, *own) is None and (theirs := _path_in_runtime(pod, pod.runtime, path)):
            return pod.runtime.at(*theirs)
        return service.at(*own)

    of = KnativeComponent if mode == "knative" else ComponentPod
    pod = of(what, service.namespace, template, at, _sidecars(fields, template, root, mode, uri))
    pod.root, pod.mode, pod.fields, pod.uri = root, mode, fields, uri
    pod.count_at = service.at(*root, "minReplicas")
    pod.restart_policies = ("Always",) if mode == "standard" else ()
    workload = Workload(service, [pod], ("deployment", "pod"), gangs=replicas, lasting=True, pod_by_pod=True)
    if mode == "knative":  # it moves traffic only once the new revision has its whole minimum
        workload.surge, workload.in_place = max(replicas[0], 1), f"use mode: standard, and {_IN_PLACE}"
    else:
        workload.surge, workload.in_place = surge(mapping(fields, "deploymentStrategy"), replicas[0]), _IN_PLACE
    return pod


def _sidecars(fields: Json, template: Json, root: KeyPath, mode: str, uri: str | None) -> Amounts:
    injected = [proxy_requests(template["metadata"]["annotations"])] if mode == "knative" else []
    if fields.get("logger") is not None or (fields.get("batcher") is not None and root[-1] != "explainer"):
        injected.append(_AGENT)
    if uri and uri.startswith("oci://") and mode != MODEL_MESH:
        injected.append(MODELCAR)
    elif "storageUris" in fields and root[1] != "canary":
        injected += [MODELCAR for _, storage in entries(fields, "storageUris") if storage_scheme(storage) == "oci"]
    if len(injected) < 2:
        return injected[0] if injected else {}
    return {name: sum((each.get(name, ZERO) for each in injected), ZERO) for name in (*_AGENT, *injected[0])}


def default_protocol(implementation: str, model_format: str) -> str:
    """What KServe's webhook gives a model that names none, under `model` or under an old shape."""
    return "v2" if model_format in _V2_FORMATS or implementation in _V2_SHAPES else ""


def _model(fields: Json, implementation: str) -> Model:
    written = fields[implementation]
    name = OLD_SHAPES.get(implementation) or text(written, "modelFormat", "name")
    protocol = text(written, "protocolVersion") or default_protocol(implementation, name)
    version, runtime = text(written, "modelFormat", "version"), text(written, "runtime")
    return Model(name, version, protocol, runtime, isinstance(fields.get("workerSpec"), dict))


def _path_in_service(pod: ComponentPod, path: KeyPath) -> KeyPath:
    match path:
        case ("metadata", "labels" | "annotations" as part, key, *_):
            holder = pod.root[:-1] if pod.is_worker else pod.root
            is_own = key in mapping(pod.owner.body, *holder, part)
            return (*holder, part, key) if is_own else ("metadata", part, key)
        case ("spec", "containers", int(index), *rest) if pod.implementation:
            return (*pod.root, *(("containers", index - 1) if index else (pod.implementation,)), *rest)
    return (*pod.root, *path[1:])


def _path_in_stable(pod: ComponentPod, path: KeyPath) -> KeyPath | None:
    """Of a field that a canary inherits."""
    own, stable = _path_in_service(pod, path), ("spec", "predictor")
    rest = path[1:] if own[0] == "metadata" else own[len(pod.root) :]
    if dig(pod.fields, *rest) is None:
        return None
    if rest[0] == pod.implementation:
        rest = (implementation_of(mapping(pod.owner.body, *stable), "predictor") or "", *rest[1:])
    return (*stable, *rest) if dig(pod.owner.body, *stable, *rest) is not None else None


def _path_in_runtime(pod: ComponentPod, runtime: Object, path: KeyPath) -> KeyPath | None:
    root = ("spec", "workerSpec") if pod.is_worker else ("spec",)
    found = path_in(dig(runtime.body, *root), pod.spec, path[1:])
    return (*root, *found) if found else None


def _replicas(spec: Json, root: KeyPath, mode: str) -> tuple[int, int | None]:
    """Without a maximum Knative has no bound, and the HPA stays at the minimum."""
    if root[1] == "canary":
        return (count := canary_replicas(spec, int(root[2]))), count
    fields = mapping(spec, root[1])
    least, most = fields.get("minReplicas"), fields.get("maxReplicas")
    least = least if type(least) is int else 1
    if least > 1 and "canary" in spec and (mode, root[1]) == ("standard", "predictor"):
        least = replicas_left(spec, least)
    if type(most) is int and most > 0:
        return least, most
    return least, None if mode == "knative" else max(least, 1)
