"""Where a field of a built object was written: in its resource's file, in a patch, or in a kustomization."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kgen.core.findings import Invalid, KeyPath, Location, Place, dotted
from kgen.core.objects import Json, dig, entries, mapping, text
from kgen.source.kustomize.inputs import Kustomization
from kgen.source.list_keys import key_of
from kgen.source.parser import Document, parse
from kgen.source.scalars import as_kubectl

# The keys of a kustomization that set a field, by the field's name or by that of its map.
_SETTERS = {
    "namespace": ("namespace",),
    "name": ("namePrefix", "nameSuffix"),
    "image": ("images",),
    "replicas": ("replicas",),
    "annotations": ("commonAnnotations",),
    **dict.fromkeys(("labels", "matchLabels", "selector"), ("labels", "commonLabels")),
}


class _Writer(NamedTuple):
    """What stands at `written` in a document gives the object's fields at `sets`."""

    document: Document
    written: KeyPath = ()
    sets: tuple[str, ...] = ()


class Built:
    """The source of one built object. Nothing is looked up until a finding asks."""

    def __init__(self, kustomization: Kustomization, body: Json, origin: Path | None) -> None:
        self.name = kustomization.name
        self._kustomization = kustomization
        self._body = body
        self._origin = origin

    def locate(self, path: KeyPath, *, key: bool = False) -> Location:
        depth = next(n for n in range(len(path), -1, -1) if dig(self._body, *path[:n]) is not None)
        place = self._place_of(path[:depth], path[depth:])
        found = place.source.locate(place.path, key=key) if place and place.source else Location(self.name)
        # A generator's line has its literals, and a patch need not say that it is a Secret's.
        return found._replace(path=dotted(path[:depth]), text="" if self._body.get("kind") == "Secret" else found.text)

    def _place_of(self, path: KeyPath, absent: KeyPath) -> Place | None:
        """A scalar is the last writer's that has its value. A map or a list is the first's that has it."""
        value = dig(self._body, *path)
        is_scalar = not isinstance(value, dict | list)
        writers = [*filter(None, [self._resource]), *self._patches]
        for writer in reversed(writers) if is_scalar else writers:
            written, rest = self._follow(writer, path)
            if not rest and (not is_scalar or dig(writer.document.data, *written) == value):
                return Place((*written, *absent), writer.document)
        if self._resource is None and (generator := self._generator()):
            return generator
        setters = [key for part in path[-2:] for key in _SETTERS.get(str(part), ())]
        for layer in reversed(self._kustomization.layers):
            if key := next((key for key in setters if key in mapping(layer.data)), None):
                return Place((key,), layer)
        return self._resource and Place(self._follow(self._resource, path)[0], self._resource.document)

    def _follow(self, writer: _Writer, path: KeyPath) -> tuple[KeyPath, KeyPath]:
        """How far `path` leads in a writer's document, and what is left of it. A merge reorders lists."""
        start = len(writer.sets)
        if len(path) < start or any(
            part != str(own) and (part, type(own)) != ("-", int) for part, own in zip(writer.sets, path, strict=False)
        ):
            return (), (*path, "")
        written = writer.written
        for depth in range(start, len(path)):
            part, there = path[depth], dig(writer.document.data, *written)
            if isinstance(part, int) and (key := key_of(path[depth - 1], dig(self._body, *path[: depth + 1]))):
                part = next((index for index, item in entries(there) if key_of(path[depth - 1], item) == key), "")
            if dig(there, part) is None:
                return written, path[depth:]
            written = (*written, part)
        return written, ()

    @cached_property
    def _resource(self) -> _Writer | None:
        """Its name may since have gained a prefix or a suffix, or have been replaced."""
        source = self._kustomization
        files = [self._origin] if self._origin in source.files else source.written
        patches = {file for _, file in source.patches}
        writers = [
            _Writer(document, written)
            for file in files
            if file and file not in patches
            for document in source.parsed(file)[0]
            for written in [(), *(("items", index) for index, _ in entries(document.data, "items"))]
            if text(document.data, *written, "kind") == self._body.get("kind")
        ]
        best = max(writers, key=self._likeness, default=None)
        return best if best and (self._origin or self._likeness(best)[0]) else None

    def _likeness(self, writer: _Writer) -> tuple[int, bool]:
        metadata = mapping(writer.document.data, *writer.written, "metadata")
        name, same_place = text(metadata, "name"), metadata.get("namespace") == dig(self._body, "metadata", "namespace")
        return len(name) * (name in text(self._body, "metadata", "name")), same_place

    @cached_property
    def _patches(self) -> list[_Writer]:
        writers: list[_Writer] = []
        for place, file in self._kustomization.patches:
            assert isinstance(place.source, Document)
            target = mapping(place.source.data, *place.path, "target")
            for document in self._kustomization.parsed(file)[0] if file else _inline(place.source, place.path):
                named = {"kind": text(document.data, "kind"), "name": text(document.data, "metadata", "name")}
                if self._is_target(target or named):
                    writers += _writers(document)
        return writers

    def _is_target(self, target: Json) -> bool:
        """A name with a pattern in it counts as matching, since the value must agree as well."""
        name, kind = text(target, "name"), text(target, "kind")
        is_named = name in text(self._body, "metadata", "name") or bool(re.search(r"[*+?|(\[^$]", name))
        return is_named and kind in ("", self._body.get("kind"))

    def _generator(self) -> Place | None:
        key = {"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}.get(text(self._body, "kind"), "")
        named = [
            (len(text(item, "name")), Place((key, index, "name"), layer))
            for layer in reversed(self._kustomization.layers)
            for index, item in entries(layer.data, key)
            if text(item, "name") in text(self._body, "metadata", "name")
        ]
        return max(named, key=lambda pair: pair[0])[1] if named else None


def _inline(kustomization: Document, path: KeyPath) -> list[Document]:
    """A patch that is written as a `|` block, read again where it stands."""
    path = path if text(kustomization.data, *path) else (*path, "patch")
    at, length = kustomization.locate(path), len(text(kustomization.data, *path).rstrip("\n").split("\n"))
    if not at.text[at.column - 1 :].startswith("|"):
        return []
    lines = at.content.split("\n")[at.line : at.line + length]
    try:
        return parse("\n" * at.line + "\n".join(lines), kustomization.name, as_kubectl)[0]
    except Invalid:
        return []


def _writers(patch: Document) -> Iterator[_Writer]:
    """A strategic merge patch is one, and so is each operation of a JSON patch."""
    if isinstance(patch.data, dict):
        yield _Writer(patch)
    for index, operation in entries(patch.data):
        if "value" in operation:
            parts = (part.replace("~1", "/").replace("~0", "~") for part in text(operation, "path").split("/")[1:])
            yield _Writer(patch, (index, "value"), tuple(parts))
