"""An InferenceService's name and mode."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from kgen import names
from kgen.checking.registry import for_objects, for_pods
from kgen.checking.scene import Scene
from kgen.checking.wording import as_key, is_generated, only_if, shown
from kgen.findings import Place, Problem, error, warning
from kgen.objects import Object, dig, text
from kgen.pods.kserve import COMPONENTS, GROUP, MODE_ANNOTATION, MODEL_MESH, MODES, ComponentPod
from kgen.versions import SYSTEMS, Version, since
from kgen.words import nearest

API_VERSION = f"{GROUP}/v1beta1"
_NEW, _OLD = ("Knative", "Standard"), ("Serverless", "RawDeployment")
# The spellings that a release keeps, and what comes of the other ones.
_SPELLINGS = {
    (0, 15): (_OLD, ""),
    (0, 16): (_NEW, "its status records the new name, so later updates are refused"),
    (0, 17): (_NEW, "its webhook rewrites it, so the cluster will always differ from git"),
}


@for_objects(GROUP, "InferenceService")
def api_version(obj: Object, scene: Scene) -> Iterator[Problem]:
    if obj.api_version != API_VERSION:
        message = f"KServe serves no InferenceService at {obj.api_version}"
        problem = error("kserve/api-not-served", obj.at("apiVersion"), message, f"use {API_VERSION}")
        yield only_if(scene.config.cluster.kserve.version <= SYSTEMS["kserve"].newest, problem)


@for_objects("serving.kubeflow.org", "InferenceService")
def old_group(obj: Object, scene: Scene) -> Iterator[Problem]:
    """KFServing, which became KServe, may still be installed beside it."""
    message = f"KServe does not serve {obj.api_version}, which is KFServing's, and kgen checks no more of this service"
    yield warning("kserve/api-not-served", obj.at("apiVersion"), message, f"use {API_VERSION}")


@for_objects(GROUP, "InferenceService")
def name(obj: Object, scene: Scene) -> Iterator[Problem]:
    written = obj.name
    if (written[:1].isdigit() or "." in written) and names.is_subdomain(written):
        fixed = names.as_dns_label(written if written[0].isalpha() else f"model-{written}")
        message = f"KServe refuses the name {written}: it must start with a letter, and have no dots"
        yield error("kserve/invalid-name", _name_place(obj, scene), message, f"use a name such as {fixed}")


@for_pods("component")
def child_names(pod: ComponentPod, scene: Scene) -> Iterator[Problem]:
    """Only the standard mode builds the host from KServe's own template. Knative's is often set to match."""
    is_short = len(pod.owner.name) + len(pod.namespace) <= 63 - len("-predictor-worker-") and "name" not in pod.fields
    if is_short or pod.mode == MODEL_MESH:
        return
    if len(pod.root) == 2 and "name" not in pod.fields and pod.component != _longest_component(pod.owner):
        return
    suffix = "predictor-worker" if pod.is_worker else pod.component
    child = "-".join(filter(None, (pod.owner.name, text(pod.fields, "name"), suffix)))
    host = f"{child}-{pod.namespace}" if pod.namespace and len(pod.root) == 2 else child
    if len(host) > 63:
        what = "name" if host == child else "host name"
        message = f"{pod.what}'s {what}, {host}, has {len(host)} characters, and may have 63"
        help = f"shorten the service's name by {len(host) - 63}"
        problem = error("kserve/name-too-long", _name_place(pod.owner, scene), message, help)
        yield only_if(len(child) > 63 or pod.mode == "standard" or scene.rendered is not None, problem)


@for_objects(GROUP, "InferenceService")
def mode(obj: Object, scene: Scene) -> Iterator[Problem]:
    path, version = ("metadata", "annotations", MODE_ANNOTATION), scene.config.cluster.kserve.version
    written = dig(obj.body, *path)
    if not isinstance(written, str) or written == MODEL_MESH or written in (row := _spellings(version))[0]:
        return
    kept, consequence = row
    meant = MODES.get(written) or MODES.get(nearest(written, MODES) or "")
    help = f"write {next((each for each in kept if MODES[each] == meant), ' or '.join(kept))}"
    if written in MODES and consequence:
        message = f"{written} is an old name for a mode: in KServe {version}, {consequence}"
        yield warning("kserve/old-mode-name", obj.at(*path), message, help)
    else:
        message = f"KServe {version} does not know the mode {shown(written)}, and silently uses its default"
        yield error("kserve/unknown-mode", obj.at(*path), message, help)


def _longest_component(service: Object) -> str:
    """A name that is short enough for this one suits the others."""
    return max((name for name in COMPONENTS if isinstance(dig(service.body, "spec", name), dict)), key=len)


@cache
def _spellings(version: Version) -> tuple[tuple[str, str], str]:
    return since(_SPELLINGS, version)


def _name_place(obj: Object, scene: Scene) -> Place:
    """The entry's key, unless its name is written out."""
    place = obj.at("metadata", "name")
    if not is_generated(place) or scene.config.inference_services[str(place.path[1])].name:
        return place
    return as_key(obj.at())
