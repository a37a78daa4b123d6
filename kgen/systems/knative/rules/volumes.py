"""Volumes, of which Knative asks more than Kubernetes does."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import normpath

from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, dig, entries, text
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import shown
from kgen.systems.knative.flags import VOLUME_SOURCES
from kgen.systems.knative.revisions import Revision
from kgen.systems.knative.rules.fields import refused
from kgen.systems.knative.services import WRITABLE
from kgen.systems.kubernetes.rules.volumes import sources_of

_SOURCES = {"secret", "configMap", "projected", *VOLUME_SOURCES}
_PROJECTIONS = {"secret", "configMap", "serviceAccountToken", "downwardAPI"}


@for_pods("volumes", of=Revision)
def volumes(pod: Revision, state: DesiredState) -> Iterator[Problem]:
    mounted = {text(mount, "name") for each in pod.containers for _, mount in entries(each.fields, "volumeMounts")}
    for index, volume in entries(pod.spec, "volumes"):
        path, name = ("spec", "volumes", index), text(volume, "name")
        if name not in mounted and pod.is_whole:
            message = f"Knative refuses the volume {name}, as no container mounts it"
            problem = error("knative/unmounted-volume", pod.at(*path), message, "mount it, or remove it")
            yield pod.explained(problem, *path)
        yield from _source(pod, volume, path)


@for_pods("volumeMounts", of=Revision)
def mounts(pod: Revision, state: DesiredState) -> Iterator[Problem]:
    for container in pod.containers:
        for index, mount in entries(container.fields, "volumeMounts") if "volumeMounts" in container.fields else ():
            path, written = (*container.path, "volumeMounts", index), text(mount, "mountPath")
            target = normpath(f"/{written.lstrip('/')}")
            if written and not written.startswith("/"):
                yield _invalid(
                    pod, (*path, "mountPath"), f"Knative refuses the relative path {written}", f"write {target}"
                )
            elif written and target in ("/", "/dev", "/dev/log"):
                message = f"Knative refuses a mount at {target}"
                yield error("knative/reserved", pod.at(*path, "mountPath"), message, "mount it elsewhere")
            if mount.get("mountPropagation") not in (None, "None", "HostToContainer"):
                yield refused(pod, (*path, "mountPropagation"), f"the propagation {shown(mount['mountPropagation'])}")
            if mount.get("readOnly") is not True:
                yield from _written_to(pod, text(mount, "name"), path, container.is_init)


def _invalid(pod: Revision, path: KeyPath, message: str, help: str) -> Problem:
    return error("knative/invalid-volume", pod.at(*path), message, help)


def _source(pod: Revision, volume: Json, path: KeyPath) -> Iterator[Problem]:
    sources = sources_of(volume)
    if not sources and pod.is_whole:
        yield _invalid(pod, path, f"the volume {text(volume, 'name')} has no source", "add one, such as emptyDir: {}")
    for source in (source for source in sources if source not in _SOURCES):
        yield refused(pod, (*path, source), f"a volume of the type {source}")
    if "image" in sources and not text(volume, "image", "reference"):
        yield _invalid(pod, (*path, "image"), "this image volume has no reference", "add it")
    if "projected" in sources and dig(volume, "projected", "sources") is None:
        yield _invalid(pod, (*path, "projected"), "this projected volume has no sources", "add some")
    if dig(volume, "emptyDir", "medium") not in (None, "", "Memory"):
        yield refused(pod, (*path, "emptyDir", "medium"), "any medium but Memory")
    yield from _projections(pod, volume, path)


def _projections(pod: Revision, volume: Json, path: KeyPath) -> Iterator[Problem]:
    for index, projection in entries(volume, "projected", "sources"):
        if len(sources_of(projection)) != 1:
            help = "give one, such as secret or configMap"
            yield _invalid(pod, (*path, "projected", "sources", index), "a projection takes exactly one source", help)
        for source in (key for key in ("secret", "configMap") if projection.get(key) is not None):
            if not text(projection, source, "name"):
                yield _invalid(
                    pod, (*path, "projected", "sources", index, source), f"this {source} has no name", "add it"
                )
        for source in projection.keys() - _PROJECTIONS:
            yield refused(pod, (*path, "projected", "sources", index, source), f"the projection {source}")


def _written_to(pod: Revision, name: str, path: KeyPath, is_init: bool) -> Iterator[Problem]:
    """Knative makes mounts of other volumes read-only itself, except in an init container."""
    volume = next((volume for _, volume in entries(pod.spec, "volumes") if volume.get("name") == name), None)
    is_writable = any(dig(volume, source) is not None for source in WRITABLE)
    if dig(volume, "persistentVolumeClaim", "readOnly") is True or (volume and is_init and not is_writable):
        yield _invalid(pod, path, f"the volume {name} is read-only, and this mount of it is not", "add readOnly: true")
