"""Volumes and their mounts."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.checking.registry import for_pods
from kgen.checking.rules.kubernetes.containers import invalid_name, is_short_name
from kgen.checking.rules.kubernetes.resources import is_tiny, quantity, too_few_bytes
from kgen.checking.scene import Scene
from kgen.findings import KeyPath, Problem, error
from kgen.objects import Json, dig, entries, text
from kgen.pods import Pod
from kgen.pods.kserve import ComponentPod
from kgen.words import listing, suggest

_REQUIRED = {"persistentVolumeClaim": "claimName", "secret": "secretName", "configMap": "name", "hostPath": "path"}


@for_pods("component", "trial", "plain")
def volumes(pod: Pod, scene: Scene) -> Iterator[Problem]:
    taken = set()
    for index, volume in entries(pod.spec, "volumes") if "volumes" in pod.spec else ():
        path, name = ("spec", "volumes", index), text(volume, "name")
        if not is_short_name(name):
            yield invalid_name(pod, path, volume.get("name"), "volume")
        elif name in taken:
            yield error(
                "kubernetes/duplicate", pod.at(*path, "name"), f"there are two volumes named {name}", "rename one"
            )
        taken.add(name)
        yield from _source(pod, volume, path)
        yield from _files(pod, volume, path)
        for position, projection in entries(volume, "projected", "sources"):
            yield from _files(pod, projection, (*path, "projected", "sources", position))


@for_pods("component", "trial", "plain")
def mounts(pod: Pod, scene: Scene) -> Iterator[Problem]:
    for container in pod.containers:
        if "volumeMounts" not in container.fields:
            continue
        known, taken = _volume_names(pod), set()
        for index, mount in entries(container.fields, "volumeMounts"):
            path, name, target = (*container.path, "volumeMounts", index), text(mount, "name"), text(mount, "mountPath")
            if known is not None and name not in known:
                help = suggest(name, known, "add it under volumes")
                yield error("kubernetes/missing-volume", pod.at(*path, "name"), f"there is no volume {name!r}", help)
            if not target:
                yield error("kubernetes/invalid-volume", pod.at(*path), "this mount has no mountPath", "add one")
            elif target in taken:
                message = f"two volumes are mounted at {target}"
                yield error("kubernetes/duplicate", pod.at(*path, "mountPath"), message, "move or remove one")
            taken.add(target)
            yield from _inside(pod, text(mount, "subPath"), (*path, "subPath"))


def sources_of(volume: Json) -> list[str]:
    return [key for key, value in volume.items() if key != "name" and value is not None]


def _source(pod: Pod, volume: Json, path: KeyPath) -> Iterator[Problem]:
    sources = sources_of(volume)
    if len(sources) > 1:
        message = f"the volume {text(volume, 'name')} has {listing(sources)}, and can have one source"
        help = "remove one; if the runtime has a volume of this name, the two merge, so rename this one"
        yield error(
            "kubernetes/invalid-volume", pod.at(*path), message, help if pod.role == "component" else "remove one"
        )
    elif sources and (field := _REQUIRED.get(sources[0])) and not dig(volume, sources[0], field):
        yield error(
            "kubernetes/invalid-volume", pod.at(*path, sources[0]), f"this {sources[0]} has no {field}", "add it"
        )
    elif (size := dig(volume, "emptyDir", "sizeLimit")) is not None:
        place = pod.at(*path, "emptyDir", "sizeLimit")
        amount = quantity(size, place)
        if isinstance(amount, Problem):
            yield amount
        elif is_tiny(amount):
            yield too_few_bytes(amount, place, "space")


def _files(pod: Pod, holder: Json, path: KeyPath) -> Iterator[Problem]:
    """The files that a volume or a projection puts in place."""
    files: list[tuple[KeyPath, Json, tuple[str, ...]]] = [
        ((source, "items", index), item, ("path",) if source == "downwardAPI" else ("key", "path"))
        for source in ("secret", "configMap", "downwardAPI")
        for index, item in entries(holder, source, "items")
    ]
    if isinstance(token := holder.get("serviceAccountToken"), dict):
        files.append((("serviceAccountToken",), token, ("path",)))
    for where, item, required in files:
        for field in (field for field in required if not item.get(field)):
            yield error("kubernetes/invalid-volume", pod.at(*path, *where), f"this file has no {field}", "add it")
        yield from _inside(pod, text(item, "path"), (*path, *where, "path"))


def _inside(pod: Pod, written: str, path: KeyPath) -> Iterator[Problem]:
    if written.startswith("/") or ".." in written.split("/"):
        message, help = f"the path {written} leaves the volume", "write a relative path, without .."
        yield error("kubernetes/invalid-volume", pod.at(*path), message, help)


def _volume_names(pod: Pod) -> list[str] | None:
    """None where KServe or an unseen runtime may add some."""
    if isinstance(pod, ComponentPod) and (not pod.is_whole or "storageUris" in pod.fields):
        return None
    claims = entries(pod.owner.body, "spec", "volumeClaimTemplates") if pod.owner else ()
    own = [text(volume, "name") for _, volume in entries(pod.spec, "volumes")]
    return own + [text(claim, "metadata", "name") for _, claim in claims]
