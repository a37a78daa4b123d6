"""Which of Knative's feature flags a pod needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kgen.core.findings import KeyPath
from kgen.core.objects import Json, dig, entries, mapping, sequence
from kgen.core.workloads import Container, Pod
from kgen.systems.knative.revisions import Revision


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
SECURE_DEFAULTS = Flag("secure-pod-defaults", (1, 9), strict=True)
# By the kind of object that holds the flags: where they are in it.
FLAGS_AT = {"ConfigMap": ("data",), "KnativeServing": ("spec", "config", "features")}
# Every key of config-features. Knative ignores any other.
FLAGS = {
    flag.key: flag
    for flag in (
        *POD_FIELDS.values(),
        *VOLUME_SOURCES.values(),
        *(VOLUME_WRITE, MOUNT_PROPAGATION, FIELD_REF, ADD_CAPABILITIES, MULTI_CONTAINER, SIDECAR_PROBES),
        SECURE_DEFAULTS,
        *map(Flag, ("queueproxy.mount-podinfo", "queueproxy.resource-defaults", "tag-header-based-routing")),
        *map(Flag, ("autodetect-http2", "kubernetes.podspec-dryrun")),
    )
}

PROBES = ("readinessProbe", "livenessProbe", "startupProbe")
# Go holds these as pointers, so to Knative even `false` and `{}` are set.
_POINTERS = ("affinity", "securityContext", "dnsConfig", "shareProcessNamespace", "runtimeClassName")


def needs(pod: Pod) -> Iterator[Need]:
    """Every flag that must be on for Knative to take this pod, those that are on by default included."""
    if not isinstance(pod, Revision):
        return
    for field, value in pod.spec.items():
        if field in POD_FIELDS and (value or (value is not None and field in _POINTERS)):
            yield Need(POD_FIELDS[field], ("spec", field))
    if "volumes" in pod.spec:
        yield from _volume_needs(pod.spec)
    for container in pod.containers:
        yield from _container_needs(container)
    if len(sequence(pod.spec, "containers")) > 1:
        yield Need(MULTI_CONTAINER, ("spec", "containers", 1))
    for sidecar in sidecars(pod):
        yield from (Need(SIDECAR_PROBES, (*sidecar.path, key)) for key in PROBES if _has_probe(sidecar, key))
    for key, path in pod.added_flags():
        yield Need(FLAGS[key], path)


def has_several_containers(pod: Revision) -> bool:
    return len(sequence(pod.spec, "containers")) + pod.has_added_containers > 1


def sidecars(pod: Revision) -> list[Container]:
    """To Knative, a lone container serves, or else the one with the port. All others are sidecars."""
    containers = pod.containers if has_several_containers(pod) else []
    return [each for each in containers if not each.is_init and not each.fields.get("ports")]


def _has_probe(container: Container, key: str) -> bool:
    """Knative fills in an empty readiness probe before it looks."""
    probe = container.fields.get(key)
    return bool(probe) or (probe is not None and key == "readinessProbe")


def _volume_needs(spec: Json) -> Iterator[Need]:
    for index, volume in entries(spec, "volumes"):
        path = ("spec", "volumes", index)
        yield from (Need(flag, (*path, key)) for key, flag in VOLUME_SOURCES.items() if volume.get(key) is not None)
        if volume.get("persistentVolumeClaim") and dig(volume, "persistentVolumeClaim", "readOnly") is not True:
            yield Need(VOLUME_WRITE, path)


def _container_needs(container: Container) -> Iterator[Need]:
    fields, path = container.fields, container.path
    for index, variable in entries(fields, "env") if "env" in fields else ():
        if "valueFrom" in variable and mapping(variable, "valueFrom").keys() & {"fieldRef", "resourceFieldRef"}:
            yield Need(FIELD_REF, (*path, "env", index))
    for index, mount in entries(fields, "volumeMounts") if "volumeMounts" in fields else ():
        if mount.get("mountPropagation") is not None:
            yield Need(MOUNT_PROPAGATION, (*path, "volumeMounts", index, "mountPropagation"))
    if "securityContext" in fields and dig(fields, "securityContext", "capabilities", "add"):
        yield Need(ADD_CAPABILITIES, (*path, "securityContext", "capabilities", "add"))
