"""What KServe adds to a pod for the items of its storageUris."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import commonpath, dirname, normpath
from typing import NamedTuple

from kgen.core.objects import Json, dig, entries, text
from kgen.core.quantity import Quantity

MODELS = "/mnt/models"
SHARED = "kserve-provision-location"
MODELCAR = {"cpu": Quantity.parse("10m"), "memory": Quantity.parse("15Mi")}  # one for each model that is an image
OCI_MODES = ("oci+modelcar", "oci+fetch")


class Mount(NamedTuple):
    item: int  # of storageUris
    volume: str
    path: str
    is_written: bool = False  # by an init container that downloads


def mount_path(storage: object) -> str:
    return MODELS if dig(storage, "mountPath") is None else text(storage, "mountPath")


def is_mountable(path: str) -> bool:
    return path != "/" and path.startswith("/") and ".." not in path


def storage_mounts(fields: Json) -> Iterator[Mount]:
    """A volume is named after its path. Downloads share the folder above them all, and an image takes its parent."""
    downloads, images = {}, 0
    for index, storage in entries(fields, "storageUris"):
        scheme, path = storage_scheme(storage), mount_path(storage)
        if not is_mountable(path):
            continue
        if scheme == "oci":
            yield Mount(index, f"{SHARED}-{images}" if images else SHARED, dirname(normpath(path)))
        elif scheme in ("pvc", "oci+native"):
            yield _named(index, path)
        else:
            downloads[index] = path
        images += scheme in ("oci", "oci+native")
    if downloads and (folder := commonpath(list(downloads.values()))) != "/":
        yield _named(min(downloads), folder)._replace(is_written=True)


def _named(index: int, path: str) -> Mount:
    return Mount(index, path.strip("/").replace("/", "-"), path)


def storage_scheme(storage: Json) -> str:
    """Of an item of storageUris. There KServe 0.20 runs an image as it does oci:// in every mode but native."""
    scheme, separator, _ = text(storage, "uri").partition("://")
    return "oci" if scheme in OCI_MODES else scheme if separator else ""


def has_model_containers(fields: Json) -> bool:
    """An image among plural storageUris runs as a container of its own."""
    return "storageUris" in fields and any(storage_scheme(each) == "oci" for _, each in entries(fields, "storageUris"))
