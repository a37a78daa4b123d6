"""What kgen.yaml and kgen.lock say of an image, and references pinned by digest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgen.core import references
from kgen.core.objects import Json, Object, entries, text
from kgen.core.systems import kind_of
from kgen.model.config import Config
from kgen.model.images import ImageBuild
from kgen.source.layers import Source

if TYPE_CHECKING:
    from kgen.lockfile.entries import Lock


class Images:
    """Looks up a reference in any spelling, pinned or not."""

    def __init__(self, config: Config, lock: Lock | None) -> None:
        self.config = config
        self.lock = lock
        self._keys: dict[references.Reference | None, str] = {}
        for key, image in config.images.items():
            self._keys.setdefault(references.maybe(image.ref), key)
        self._keys.pop(None, None)

    def key(self, written: str) -> str | None:
        """Its key in `images`."""
        if not self._keys or not (reference := references.maybe(written)):
            return None
        if reference in self._keys or not (self.lock and self.lock.image(written)):
            return self._keys.get(reference)
        return self._keys.get(reference._replace(tag=reference.tag or "latest", digest=""))

    def pinned(self, written: str) -> str:
        """With its digest, if `pin.images` asks for that and the lock has one. The tag stays, for readers."""
        locked = self.config.pin.images and self.lock and "@" not in written and self.lock.image(written)
        return f"{written}@{locked.digest}" if locked and locked.digest else written

    def pin(self, containers: Iterable[Json]) -> None:
        for container in containers:
            if image := text(container, "image"):
                container["image"] = self.pinned(image)

    def pin_all(self, objects: list[Object]) -> None:
        """Pin what patches and manifests brought."""
        if self.config.pin.images:
            self.pin(containers_in([obj.body for obj in objects if kind_of(obj.group, obj.kind).workloads]))


def build_paths(source: Source, key: str, build: ImageBuild) -> tuple[Path, Path]:
    """The context and the Dockerfile of the image `key`."""
    at = ("images", key, "build")
    context = source.resolve(build.context, (*at, "context"))
    return context, source.resolve(
        build.dockerfile, (*at, "dockerfile")
    ) if build.dockerfile else context / "Dockerfile"


def containers_in(value: Any) -> Iterator[Json]:
    """Those of every pod's spec in it, at any depth."""
    for key, item in value.items() if isinstance(value, dict) else entries(value):
        if key in ("containers", "initContainers"):
            yield from (each for _, each in entries(item))
        elif isinstance(item, dict | list):
            yield from containers_in(item)
