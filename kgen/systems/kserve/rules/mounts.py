"""The volumes that KServe makes for models."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import normpath

from kgen.core import names
from kgen.core.findings import Problem, error
from kgen.core.objects import dig, entries, text
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import only_if
from kgen.systems.kserve.pods.components import (
    MAIN_CONTAINER,
    MODEL_MESH,
    TRANSFORMER_CONTAINER,
    ComponentPod,
)
from kgen.systems.kserve.pods.runtimes import WORKER_CONTAINER
from kgen.systems.kserve.pods.storage import MODELS, SHARED, has_model_containers, storage_mounts

# By the scheme of a single URI: the volume that KServe adds, and where. Any other is downloaded.
_SINGLE = {"pvc": ("kserve-pvc-source", MODELS), "oci": (SHARED, "/mnt"), "oci+native": ("mnt-models", MODELS)}
_READ_ONLY = ("secret", "configMap", "projected", "downwardAPI", "image")


def _is_read_only(pod: ComponentPod, name: str) -> bool:
    volume = next((volume for _, volume in entries(pod.spec, "volumes") if volume.get("name") == name), {})
    return dig(volume, "persistentVolumeClaim", "readOnly") is True or not volume.keys().isdisjoint(_READ_ONLY)


@for_pods("storageUris", of=ComponentPod)
def volumes_for_storage(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    if pod.mode == MODEL_MESH:
        return
    taken = [
        (text(mount, "name"), normpath(text(mount, "mountPath")))
        for each in pod.containers
        if each.fields.get("name") in (MAIN_CONTAINER, TRANSFORMER_CONTAINER)
        for _, mount in entries(each.fields, "volumeMounts")
    ]
    for index, volume, path, is_written in storage_mounts(pod.fields):
        place = pod.at("spec", "storageUris", index, "mountPath")
        if not names.is_dns_label(volume):
            message = f"KServe names a volume after the path {path}, and {volume} is not a valid name for one"
            help = "use a path of at most 64 lower-case letters, digits, - and /"
            yield error("kserve/invalid-storage", place, message, help)
        elif any(name != volume and target == normpath(path) for name, target in taken):
            message = f"KServe mounts a volume for this model at {path}, where another is mounted"
            yield error("kserve/invalid-storage", place, message, "move one of them")
        elif is_written and _is_read_only(pod, volume):
            message = f"KServe downloads into the volume named after {path}, and {volume} is read-only"
            yield error("kserve/invalid-storage", place, message, "rename that volume, or use another path")
        elif path == "/" and pod.mode == "knative":
            message = "KServe mounts a volume at the folder above an image's model, and Knative refuses one at /"
            yield error("kserve/invalid-storage", place, message, "use a deeper path, such as /mnt/models")
        taken.append((volume, normpath(path)))


@for_pods("volumeMounts", of=ComponentPod)
def volume_for_model(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    """KServe adds its mount unless the container has one of that volume."""
    if pod.uri is None or pod.mode == MODEL_MESH:
        return
    scheme = pod.uri.partition("://")[0]
    if pod.has_own_initializer and not scheme.startswith("oci"):
        return
    volume, target = _SINGLE.get(scheme, (SHARED, MODELS))
    for path, container in pod.containers:
        mounts = list(entries(container, "volumeMounts"))
        is_served = container.get("name") in (MAIN_CONTAINER, TRANSFORMER_CONTAINER, WORKER_CONTAINER)
        for index, mount in mounts if is_served and all(each.get("name") != volume for _, each in mounts) else ():
            if (written := normpath(text(mount, "mountPath"))) in (target, MODELS):
                message = f"KServe needs {written} for the model, and {text(mount, 'name')} is mounted there"
                help = "mount it elsewhere; for a model that is on a claim, make the URI pvc://CLAIM/PATH"
                place = pod.at(*path, "volumeMounts", index, "mountPath")
                yield only_if(written == target, error("kserve/invalid-storage", place, message, help))


@for_pods("hostPID", of=ComponentPod)
def process_namespace(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    if (
        pod.spec.get("hostPID") is True
        and pod.spec.get("shareProcessNamespace") is not True
        and has_model_containers(pod.fields)
    ):
        message = "a pod cannot have hostPID, as KServe shares its processes with the containers of oci:// models"
        yield error("kubernetes/invalid-value", pod.at("spec", "hostPID"), message, "remove hostPID")
