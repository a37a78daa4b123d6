"""Plain Kubernetes manifests, read as kubectl reads them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kgen.findings import Invalid, KeyPath, Place, Problem, error
from kgen.objects import Object, text
from kgen.source.parser import Document, parse
from kgen.source.scalars import as_kubectl

_SUFFIXES = (".yaml", ".yml", ".json")


def manifest_files(path: Path) -> list[Path]:
    """The path itself, or for a folder the YAML and JSON files below it, sorted, leaving out hidden ones."""
    if not os.path.isdir(path):
        return [path]
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if name.lower().endswith(_SUFFIXES) and name[0] != "."]
    return sorted(found, key=lambda file: file.parts)


def read_manifests(content: str, name: str) -> tuple[list[Object], list[Problem]]:
    """The objects in a file's text, with `List`s unpacked and Kustomize's own files left out."""
    try:
        documents, problems = parse(content, name, as_kubectl)
    except Invalid as invalid:
        return [], list(invalid.problems)
    objects = []
    for document in documents:
        for found in _objects(document, document.data, ()):
            if isinstance(found, Object):
                objects.append(found)
            else:
                problems.append(found)
    return objects, problems


def _objects(document: Document, body: Any, path: KeyPath) -> Iterator[Object | Problem]:
    if Path(document.name).stem == "kustomization" or text(body, "apiVersion").startswith("kustomize.config.k8s.io/"):
        return
    if text(body, "kind").endswith("List") and isinstance(body.get("items"), list):
        for index, item in enumerate(body["items"]):
            yield from _objects(document, item, (*path, "items", index))
    elif missing := [key for key in ("apiVersion", "kind") if not text(body, key)]:
        message = f"this is not a Kubernetes object: it has no {' and no '.join(missing)}"
        help = "give it apiVersion, kind and metadata.name, in that letter case, or leave the file out"
        yield error("input/not-an-object", Place(path, document), message, help)
    else:
        yield Object(body, {(): path}, source=document)
