"""What a component runs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.versions import Version
from kgen.core.words import listing
from kgen.engine.check.registry import for_objects, for_pods
from kgen.engine.check.wording import only_if, shown, spelling
from kgen.systems.kserve.pods.components import (
    GROUP,
    MAIN_CONTAINER,
    MODEL_MESH,
    OLD_SHAPES,
    TRANSFORMER_CONTAINER,
    ComponentPod,
    implementation_of,
)


@for_pods(of=ComponentPod)
def exactly_one(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    """The webhook looks at a canary before it inherits anything."""
    if pod.is_worker:
        return
    fields = mapping(pod.owner.body, *pod.root)
    own, implementation = sequence(fields, "containers"), implementation_of(fields, pod.component)
    found = [implementation] if implementation else []
    if implementation in OLD_SHAPES:
        found = [key for key in OLD_SHAPES if fields.get(key) is not None]
    if own and (not found or pod.component != "predictor" or any(text(each, "name") == MAIN_CONTAINER for each in own)):
        found.append("containers")
    if not found:
        place = pod.owner.at(*pod.root)
        keys = ["model"] * (pod.component == "predictor") + [spelling(place, "image", "containers")]
        yield error(
            "kserve/not-one-implementation", place, f"{pod.what} has nothing to run", f"add {' or '.join(keys)}"
        )
    elif len(found) > 1:
        message = f"{pod.what} has {listing(found)}, and KServe takes exactly one"
        help = "remove one; a model takes its container's fields itself, and other containers need other names"
        yield error("kserve/not-one-implementation", pod.owner.at(*pod.root, found[1]), message, help)
    elif (
        found == ["containers"] and text(pod.spec, "containers", 0, "name") != MAIN_CONTAINER and pod.mode != MODEL_MESH
    ):
        message = f"the first of a predictor's several containers must be the one named {MAIN_CONTAINER}"
        yield error("kserve/main-container", pod.at("spec", "containers", 0, "name"), message, "rename or reorder them")


@for_pods(of=ComponentPod)
def model(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    if not pod.model or not pod.implementation:
        return
    path, written = (*pod.root, pod.implementation), pod.fields[pod.implementation]
    if not pod.model.format:
        message, help = "this model has no format", "add modelFormat: {name: FORMAT}"
        yield error("kserve/invalid-value", pod.owner.at(*path, "modelFormat"), message, help)
    if written.get("name") and len(pod.root) == 2:
        message = f"KServe refuses a name under {pod.implementation}"
        problem = error("kserve/main-container", pod.owner.at(*path, "name"), message, "remove it")
        yield only_if(state.config.cluster.kserve.version >= (0, 16), problem)
    if "confidential" in written and dig(written, "confidential", "enabled") is True:
        yield from _confidential(pod, written, (*path, "confidential"))


@for_pods("env", of=ComponentPod)
def environment(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    """The service's own variables. A runtime's are refused with the runtime."""
    for path, fields in pod.containers:
        for index, variable in entries(fields, "env") if "env" in fields else ():
            refusal = _refusal(pod, path, fields, variable, state)
            if refusal and pod.writes(*path, "env", index):
                yield error("kserve/forbidden-env", pod.at(*path, "env", index), *refusal)


@for_objects(GROUP, "ServingRuntime", "ClusterServingRuntime")
def runtime_environment(obj: Object, state: DesiredState) -> Iterator[Problem]:
    version = state.config.cluster.kserve.version
    for root in () if dig(obj.body, "spec", "disabled") else (("spec",), ("spec", "workerSpec")):
        for position, container in entries(obj.body, *root, "containers"):
            for index, variable in entries(container, "env"):
                if refusal := _blocked(variable.get("name"), version):
                    yield error("kserve/forbidden-env", obj.at(*root, "containers", position, "env", index), *refusal)


@for_pods("logger", of=ComponentPod)
def logger(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    if not isinstance(written := pod.fields.get("logger"), dict):
        return
    if written.get("mode") not in ("all", "request", "response"):
        message = f"the logger's mode is {shown(written['mode']) if 'mode' in written else 'missing'}"
        yield error("kserve/invalid-value", pod.at("spec", "logger", "mode"), message, "use all, request or response")
    missing = [key for key in ("path", "parameters", "key") if dig(written, "storage", key) is None]
    if written.get("storage") is not None and missing:
        message = f"the logger's storage has no {listing(missing, 'or')}"
        yield error(
            "kserve/invalid-value", pod.at("spec", "logger", "storage"), message, "give path, parameters and key"
        )


def _blocked(name: object, version: Version) -> tuple[str, str] | None:
    if name == "PYTHONPATH" and version >= (0, 18):
        return f"KServe {version} refuses the variable {name}", "remove it, and set it in the image"
    return None


def _refusal(
    pod: ComponentPod, path: KeyPath, container: Json, variable: Json, state: DesiredState
) -> tuple[str, str] | None:
    name, version = variable.get("name"), state.config.cluster.kserve.version
    is_main = path[1:] == ("containers", 0) and pod.component == "predictor" and not pod.is_worker
    if not pod.is_canary and (blocked := _blocked(name, version)):
        return blocked
    if name == "STORAGE_URI" and container.get("name") == TRANSFORMER_CONTAINER and pod.component == "predictor":
        return f"a transformer beside the predictor cannot set {name}", "remove it: the two share the predictor's model"
    if name == "PROTOCOL" and is_main and not pod.implementation and variable.get("value") not in ("v1", "v2"):
        return f"KServe reads a predictor's {name}, which must be v1 or v2", "write one of them, or rename the variable"
    if name in ("PIPELINE_PARALLEL_SIZE", "TENSOR_PARALLEL_SIZE") and is_main and pod.model and pod.model.multi_node:
        return f"KServe sets {name} itself", "use pipelineParallelSize and tensorParallelSize under workerSpec"
    return None


def _confidential(pod: ComponentPod, written: Json, path: KeyPath) -> Iterator[Problem]:
    if not written.get("storageUri"):
        yield error("kserve/invalid-value", pod.owner.at(*path), "a confidential model needs storageUri", "add it")
    resource = text(mapping(written, "confidential"), "resourceId")
    if resource and not re.fullmatch(r"kbs://(/[-.\w]+){3}", resource, re.ASCII):
        message, help = f"{shown(resource)} is not the name of a key", "write kbs:///REPOSITORY/TYPE/TAG"
        yield error("kserve/invalid-value", pod.owner.at(*path, "resourceId"), message, help)
