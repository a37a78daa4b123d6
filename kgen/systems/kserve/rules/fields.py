"""Fields that KServe's CRD does not have, and so drops."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from kgen.core.findings import KeyPath, Problem, error, warning
from kgen.core.objects import Json, Object, dig, entries, mapping
from kgen.core.state import DesiredState
from kgen.core.versions import Version
from kgen.core.words import nearest
from kgen.engine.check.registry import for_objects, for_pods
from kgen.engine.check.wording import as_key, only_if, shown
from kgen.engine.shapes import Shape, misfits, pods
from kgen.systems.kserve import NEWEST
from kgen.systems.kserve.pods.components import (
    COMPONENT_FIELDS,
    COMPONENTS,
    GROUP,
    IMPLEMENTATIONS,
    MODEL_FIELDS,
    OLD_SHAPES,
    ComponentPod,
)
from kgen.systems.kserve.rules.service import API_VERSION

POD, CONTAINER = frozenset(pods.POD) - {"ephemeralContainers"}, frozenset(pods.CONTAINER)
_PREDICTOR_ONLY = {"name", "storageContainerName", "workerSpec", "model", *OLD_SHAPES}
_COMMON = POD | COMPONENT_FIELDS - _PREDICTOR_ONLY - {"art"}
_SERVER = CONTAINER | MODEL_FIELDS - {"type", "config"}
KNOWN = {
    "spec": frozenset({*COMPONENTS, "canary"}),
    "predictor": _COMMON | _PREDICTOR_ONLY,
    "transformer": _COMMON,
    "explainer": _COMMON | {"art"},
    "workerSpec": POD | {"ephemeralContainers", "pipelineParallelSize", "tensorParallelSize"},
    "containers": CONTAINER,
    "model": _SERVER,
    "art": CONTAINER | {"type", "config", "storageUri", "storage", "runtimeVersion"},
    **dict.fromkeys(OLD_SHAPES, _SERVER - {"modelFormat", "runtime"}),
}
# The first release that may have each: 0.15 is known to lack them all.
_SINCE = {"canary": (0, 20)} | dict.fromkeys(
    ("storageUris", "storageContainerName", "confidential", "hostnameOverride", "restartPolicyRules"), (0, 16)
)


@cache
def known(holder: str, version: Version) -> Shape:
    later = {field for field, first in _SINCE.items() if version < first}
    later |= {"name"} if holder == "predictor" and version < (0, 16) else set()
    return dict.fromkeys(KNOWN[holder] - later, object)


@for_objects(GROUP, "InferenceService")
def components(obj: Object, state: DesiredState) -> Iterator[Problem]:
    """Another API version has a finding of its own."""
    if obj.api_version != API_VERSION:
        return
    spec = mapping(obj.body, "spec")
    yield from _unknown(obj, spec, ("spec",), "spec", state)
    for key in COMPONENTS:
        if not isinstance(written := spec.get(key), dict) and (written is not None or key == "predictor"):
            message = f"the {key} is {'missing' if written is None else shown(written)}"
            help = f"write spec.{key} as a map, with {'model or ' if key == 'predictor' else ''}containers"
            yield error("kserve/not-one-implementation", obj.at("spec", key), message, help)


@for_pods(of=ComponentPod)
def unknown_fields(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    fields, root = mapping(pod.owner.body, *pod.root), pod.root
    yield from _unknown(pod.owner, fields, root, str(root[-1]), state)
    if (key := pod.implementation) and isinstance(fields.get(key), dict):
        yield from _unknown(pod.owner, fields[key], (*root, key), key, state)
    for key in ("containers", "initContainers"):
        for index, container in entries(fields, key) if key in fields else ():
            yield from _unknown(pod.owner, container, (*root, key, index), "containers", state)


@for_pods(of=ComponentPod)
def pod_level_resources(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    """Knative drops them, which has its own finding."""
    if pod.mode == "standard" and (written := pod.fields.get("resources")):
        place, main = as_key(pod.at("spec", "resources")), pod.implementation or "containers[0]"
        asked = {name for side in ("requests", "limits") for name in mapping(written, side)}
        refused = sorted(name for name in asked - {"cpu", "memory"} if not name.startswith("hugepages-"))
        effect = f"which cannot ask for {refused[0]}" if refused else "and not of its container"
        message = f"these are the resources of the whole pod, {effect}"
        yield only_if(bool(refused), error("kserve/pod-level-resources", place, message, f"move them under {main}"))


@for_pods(of=ComponentPod)
def overwritten_model(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    if pod.implementation in OLD_SHAPES and dig(pod.owner.body, *pod.root, "model") is not None:
        message = f"KServe replaces model with what is under {pod.implementation}"
        yield warning("kserve/no-effect", as_key(pod.owner.at(*pod.root, "model")), message, "remove one of the two")


def _unknown(obj: Object, written: Json, path: KeyPath, holder: str, state: DesiredState) -> Iterator[Problem]:
    version = state.config.cluster.kserve.version
    for misfit in misfits(written, known(holder, version), path):
        key, what = misfit.name, "a container" if holder == "containers" else holder
        message = f"KServe {version} has no field {key} in {what}, and drops it"
        problem = error("kserve/unknown-field", as_key(obj.at(*misfit.path)), message, _help(key, holder, misfit.known))
        yield only_if(version <= NEWEST, problem)


def _help(key: str, holder: str, fields: list[str]) -> str:
    if key in KNOWN[holder]:
        return "remove it, or upgrade KServe and set cluster.kserve.version"
    if key in _COMMON and holder not in (*COMPONENTS, "workerSpec"):
        return "move it to the component itself, such as spec.predictor"
    if key in _SERVER and holder not in ("containers", *IMPLEMENTATIONS):
        return "move it under the component's model, or into its container"
    if key in ("alibi", "aix"):
        return "KServe no longer ships this explainer: give its image under containers"
    return f"did you mean {match}?" if (match := nearest(key, sorted(fields))) else "remove it"
