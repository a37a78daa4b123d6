"""Volumes and their mounts."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, dig, entries, mapping, sequence, text
from kgen.core.quantity import Quantity
from kgen.core.state import DesiredState
from kgen.core.words import listing, suggest
from kgen.core.workloads import Pod
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import Fault, shown
from kgen.systems.kubernetes.rules.containers import invalid_name, is_short_name
from kgen.systems.kubernetes.rules.downward import IN_FILES, reference_faults
from kgen.systems.kubernetes.rules.resources import is_tiny, quantity, too_few_bytes

_REQUIRED = {
    "persistentVolumeClaim": "claimName",
    "secret": "secretName",
    "configMap": "name",
    "hostPath": "path",
    "csi": "driver",
    "ephemeral": "volumeClaimTemplate",
}
_HOST_TYPES = ("Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "BlockDevice", "CharDevice")
_CLAIM, _STORAGE = ("ephemeral", "volumeClaimTemplate", "spec"), ("resources", "requests", "storage")
CLAIMED = (*_CLAIM, *_STORAGE)
_ACCESS = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")


@for_pods("volumes")
def volumes(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    taken = set()
    for index, volume in entries(pod.spec, "volumes"):
        path, name = ("spec", "volumes", index), text(volume, "name")
        if (not is_short_name(name) or len(sources_of(volume)) > 1) and pod.is_judged_elsewhere(*path):
            continue
        if not is_short_name(name):
            yield invalid_name(pod, path, volume.get("name"), "volume")
        elif name in taken:
            message = f"there are two volumes named {name}"
            problem = error("kubernetes/duplicate", pod.at(*path, "name"), message, "rename one")
            yield pod.explained(problem, *path)
        taken.add(name)
        yield from _source(pod, volume, path)
        for where, message, help in (*_settings(volume), *_files(volume)):
            yield error("kubernetes/invalid-volume", pod.at(*path, *where), message, help)


@for_pods("volumeMounts")
def mounts(pod: Pod, state: DesiredState) -> Iterator[Problem]:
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
            elif (folder := posixpath.normpath(target)) in taken:  # spelt in two ways, one hides the other
                message = f"two volumes are mounted at {target}"
                yield error("kubernetes/duplicate", pod.at(*path, "mountPath"), message, "move or remove one")
            else:
                taken.add(folder)
            for where, message, help in _inside(text(mount, "subPath"), (*path, "subPath")):
                yield error("kubernetes/invalid-volume", pod.at(*where), message, help)


def sources_of(volume: Json) -> list[str]:
    return [key for key, value in volume.items() if key != "name" and value is not None]


def _source(pod: Pod, volume: Json, path: KeyPath) -> Iterator[Problem]:
    sources = sources_of(volume)
    if len(sources) > 1:
        message = f"the volume {text(volume, 'name')} has {listing(sources)}, and can have one source"
        yield pod.explained(error("kubernetes/invalid-volume", pod.at(*path), message, "remove one"), *path)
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


def _settings(volume: Json) -> Iterator[Fault]:
    if (kind := text(volume, "hostPath", "type")) and kind not in _HOST_TYPES:
        yield ("hostPath", "type"), f"{shown(kind)} is not a type of hostPath", suggest(kind, _HOST_TYPES)
    if ".." in text(volume, "hostPath", "path").split("/"):
        yield ("hostPath", "path"), "a hostPath cannot have .. in it", "write the path out"
    if (driver := text(volume, "csi", "driver")) and (len(driver) > 63 or not names.is_subdomain(driver.lower())):
        yield ("csi", "driver"), f"{shown(driver)} is not a driver's name", "use at most 63 letters, digits, - and ."
    if mapping(volume, "ephemeral", "volumeClaimTemplate"):
        yield from _claim(volume, _CLAIM)
    for source in ("secret", "configMap", "downwardAPI", "projected"):
        yield from _mode(dig(volume, source, "defaultMode"), (source, "defaultMode"))


def _claim(volume: Json, path: KeyPath) -> Iterator[Fault]:
    modes, size = sequence(volume, *path, "accessModes"), (*path, *_STORAGE)
    if not modes or any(mode not in _ACCESS for mode in modes):
        yield (*path, "accessModes"), f"this claim's accessModes are {shown(modes)}", f"list {listing(_ACCESS, 'or')}"
    amount = Quantity.maybe(dig(volume, *size))
    if amount is None or amount.nanos <= 0:
        yield size, "this claim asks for no storage", "set resources.requests.storage to a size such as 10Gi"


def _mode(mode: object, path: KeyPath) -> Iterator[Fault]:
    if mode is not None and not (type(mode) is int and 0 <= mode <= 0o777):
        yield path, f"{shown(mode)} is not a file's mode", "write it in decimal, from 0 to 511: 420 is rw-r--r--"


def _files(volume: Json) -> Iterator[Fault]:
    """The files that a volume puts in place, itself or by projections."""
    yield from (fault for path, item in _items(volume, ()) for fault in _file(item, path))
    taken = set()
    for index, projection in entries(volume, "projected", "sources"):
        root = ("projected", "sources", index)
        for path, item in _items(projection, root):
            yield from _file(item, path)
            if (name := text(item, "path")) and name in taken:
                yield (*path, "path"), f"two files are projected to {name}", "rename one"
            taken.add(name)
        if isinstance(token := projection.get("serviceAccountToken"), dict):
            yield from _file(token, (*root, "serviceAccountToken"))
            if type(seconds := token.get("expirationSeconds")) is int and not 600 <= seconds <= 2**32:
                yield (*root, "serviceAccountToken"), f"a token cannot last {seconds} seconds", "write 600 or more"


def _items(holder: Json, root: KeyPath) -> Iterator[tuple[KeyPath, Json]]:
    for source in ("secret", "configMap", "downwardAPI"):
        yield from (((*root, source, "items", index), item) for index, item in entries(holder, source, "items"))


def _file(item: Json, path: KeyPath) -> Iterator[Fault]:
    for field in ("key", "path") if "secret" in path or "configMap" in path else ("path",):
        if not item.get(field):
            yield path, f"this file has no {field}", "add it"
    yield from _inside(text(item, "path"), (*path, "path"))
    yield from _mode(item.get("mode"), (*path, "mode"))
    if "downwardAPI" in path:
        if (item.get("fieldRef") is None) == (item.get("resourceFieldRef") is None):
            yield path, "this file needs exactly one source", "give fieldRef or resourceFieldRef"
        yield from (((*path, *where), message, help) for where, message, help in reference_faults(item, IN_FILES))


def _inside(written: str, path: KeyPath) -> Iterator[Fault]:
    if written.startswith("/") or ".." in written.split("/"):
        yield path, f"the path {written} leaves the volume", "write a relative path, without .."


def _volume_names(pod: Pod) -> list[str] | None:
    own = [text(volume, "name") for _, volume in entries(pod.spec, "volumes")]
    return None if pod.added_volumes is None else [*own, *pod.added_volumes]
