"""Which of Knative's feature flags a pod needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kgen.findings import KeyPath
from kgen.objects import dig, entries, text
from kgen.pods.kserve import ComponentPod
from kgen.pods.pod import Container


class Flag(NamedTuple):
    key: str  # in config-features
    since: tuple[int, int] = (1, 0)
    strict: bool = False  # only `enabled` turns it on; for the others `allowed` does too
    on_from: tuple[int, int] | None = None  # the release from which it is on by default

    def is_on(self, value: str | None, version: tuple[int, int]) -> bool:
        """Knative ignores a value that it does not know, as it does an absent key."""
        value = (value or "").lower()
        if value not in ("enabled", "allowed", "disabled"):
            return self.on_from is not None and version >= self.on_from
        return value == "enabled" or (value == "allowed" and not self.strict)


class Need(NamedTuple):
    flag: Flag
    path: KeyPath  # the field of the pod that needs it


def _podspec(name: str, since: tuple[int, int] = (1, 0), strict: bool = False) -> Flag:
    return Flag(f"kubernetes.podspec-{name}", since, strict)


POD_FIELDS = {
    "nodeSelector": _podspec("nodeselector"),
    "affinity": _podspec("affinity"),
    "tolerations": _podspec("tolerations"),
    "topologySpreadConstraints": _podspec("topologyspreadconstraints", (1, 4)),
    "runtimeClassName": _podspec("runtimeclassname"),
    "priorityClassName": _podspec("priorityclassname"),
    "schedulerName": _podspec("schedulername"),
    "hostAliases": _podspec("hostaliases"),
    "dnsPolicy": _podspec("dnspolicy", (1, 5)),
    "dnsConfig": _podspec("dnsconfig", (1, 5)),
    "securityContext": _podspec("securitycontext"),
    "shareProcessNamespace": _podspec("shareprocessnamespace", (1, 12)),
    "hostIPC": _podspec("hostipc", (1, 16)),
    "hostPID": _podspec("hostpid", (1, 16)),
    "hostNetwork": _podspec("hostnetwork", (1, 16)),
    "initContainers": _podspec("init-containers", strict=True),
}
VOLUME_SOURCES = {
    "emptyDir": Flag("kubernetes.podspec-volumes-emptydir", strict=True, on_from=(1, 8)),
    "persistentVolumeClaim": _podspec("persistent-volume-claim", (1, 2), strict=True),
    "hostPath": _podspec("volumes-hostpath", (1, 17), strict=True),
    "csi": _podspec("volumes-csi", (1, 18), strict=True),
    "image": _podspec("volumes-image", (1, 19), strict=True),
    "ephemeral": _podspec("volumes-ephemeral", (1, 23), strict=True),
}
VOLUME_WRITE = _podspec("persistent-volume-write", (1, 2), strict=True)
MOUNT_PROPAGATION = _podspec("volumes-mount-propagation", (1, 18), strict=True)
FIELD_REF = _podspec("fieldref")
ADD_CAPABILITIES = Flag("kubernetes.containerspec-addcapabilities", strict=True)
MULTI_CONTAINER = Flag("multi-container", strict=True, on_from=(1, 0))
SIDECAR_PROBES = Flag("multi-container-probing", (1, 14), strict=True)

# KServe writes plural storageUris into the Knative Service. The singular is injected after Knative has looked.
_DOWNLOAD = (POD_FIELDS["initContainers"], VOLUME_SOURCES["emptyDir"])
_STORAGE_SCHEMES = {
    "pvc": (VOLUME_SOURCES["persistentVolumeClaim"], VOLUME_WRITE),
    "oci": (*_DOWNLOAD, MULTI_CONTAINER, POD_FIELDS["shareProcessNamespace"]),
    "oci+native": (VOLUME_SOURCES["image"],),
}
_FORMATS_WITH_SHARED_MEMORY = ("huggingface", "vLLM")
# Go holds these as pointers, so to Knative even `false` and `{}` are set.
_POINTERS = ("affinity", "securityContext", "dnsConfig", "shareProcessNamespace", "runtimeClassName")


def needs(pod: ComponentPod) -> Iterator[Need]:
    """Every flag that must be on for Knative to take this pod, those that are on by default included."""
    for field, value in pod.spec.items():
        if field in POD_FIELDS and (value or (value is not None and field in _POINTERS)):
            yield Need(POD_FIELDS[field], ("spec", field))
    for index, volume in entries(pod.spec, "volumes"):
        path = ("spec", "volumes", index)
        yield from (Need(flag, (*path, key)) for key, flag in VOLUME_SOURCES.items() if volume.get(key) is not None)
        if volume.get("persistentVolumeClaim") and dig(volume, "persistentVolumeClaim", "readOnly") is not True:
            yield Need(VOLUME_WRITE, path)
    serving = [container for container in pod.containers if not container.is_init]
    for container in pod.containers:
        yield from _container_needs(container)
    if len(serving) > 1:
        yield Need(MULTI_CONTAINER, serving[1].path)
        yield from _sidecar_probes(serving)
    for index, storage in entries(pod.fields, "storageUris"):
        scheme = text(storage, "uri").partition("://")[0]
        yield from (Need(flag, ("spec", "storageUris", index)) for flag in _STORAGE_SCHEMES.get(scheme, _DOWNLOAD))
    if (text(pod.fields, "model", "modelFormat", "name") or pod.implementation) in _FORMATS_WITH_SHARED_MEMORY:
        yield Need(VOLUME_SOURCES["emptyDir"], ("spec", "containers", 0))


def _container_needs(container: Container) -> Iterator[Need]:
    fields, path = container.fields, container.path
    for index, variable in entries(fields, "env"):
        if dig(variable, "valueFrom", "fieldRef") or dig(variable, "valueFrom", "resourceFieldRef"):
            yield Need(FIELD_REF, (*path, "env", index))
    for index, mount in entries(fields, "volumeMounts"):
        if mount.get("mountPropagation"):
            yield Need(MOUNT_PROPAGATION, (*path, "volumeMounts", index, "mountPropagation"))
    if dig(fields, "securityContext", "capabilities", "add"):
        yield Need(ADD_CAPABILITIES, (*path, "securityContext", "capabilities", "add"))


def _sidecar_probes(containers: list[Container]) -> Iterator[Need]:
    """To Knative, the container with the port serves and all others are sidecars."""
    for container in containers:
        for probe in () if container.fields.get("ports") else ("readinessProbe", "livenessProbe", "startupProbe"):
            if container.fields.get(probe):
                yield Need(SIDECAR_PROBES, (*container.path, probe))
