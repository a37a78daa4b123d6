"""The API server's rules for `metadata`, which no CRD spells out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, Object, mapping, sequence, text
from kgen.engine.schemas.messages import subject

_ANNOTATION_BYTES = 256 * 1024
_WORD_HELP = "use at most 63 letters, digits, -, _ and ., with a letter or digit at each end"
_KEY_HELP = f"{_WORD_HELP}, after an optional prefix such as example.com/"
_PATH_SEGMENT = re.compile(r"(?!\.\.?$)[^/%]*")


def metadata_problems(obj: Object, resource: Json, path: KeyPath) -> Iterator[Problem]:
    """`resource` is the object's body, or a resource that is embedded at `path`, whose name is freer."""
    metadata = mapping(resource, "metadata")
    if not path and not (metadata.get("name") or metadata.get("generateName")):
        yield error("schema/missing-field", obj.at("metadata"), f"this {obj.kind} has no name", "add metadata.name")
    for inner, is_key, complaint, help in _faults(metadata, embedded=bool(path)):
        place = obj.at(*path, "metadata", *inner)._replace(key=is_key)
        yield error("schema/invalid-value", place, f"{subject(obj, (*path, 'metadata', inner[0]))} {complaint}", help)


def _faults(metadata: Json, *, embedded: bool) -> Iterator[tuple[KeyPath, bool, str, str]]:
    name, namespace = text(metadata, "name"), text(metadata, "namespace")
    if name and not (_PATH_SEGMENT.fullmatch(name) if embedded else names.is_subdomain(name)):
        yield ("name",), False, "is not a valid name", f"use one such as {names.as_dns_label(name)}"
    if namespace and not names.is_dns_label(namespace):
        yield ("namespace",), False, "is not a valid namespace", f"use one such as {names.as_dns_label(namespace)}"
    for key, value in mapping(metadata, "labels").items():
        if not names.is_label_key(key):
            yield ("labels", key), True, f"cannot have the key {key!r}", _KEY_HELP
        if isinstance(value, str) and not names.is_label_value(value):
            yield ("labels", key), False, f"cannot have the value {value!r}", _WORD_HELP
    annotations = mapping(metadata, "annotations")
    for key in annotations:
        if not names.is_label_key(key.lower()):
            yield ("annotations", key), True, f"cannot have the key {key!r}", _KEY_HELP
    if sum(len(f"{key}{value}".encode(errors="replace")) for key, value in annotations.items()) > _ANNOTATION_BYTES:
        yield ("annotations",), False, "is larger than 256 KiB", "move the long text to a ConfigMap"
    for index, finalizer in enumerate(sequence(metadata, "finalizers")):
        if isinstance(finalizer, str) and not names.is_label_key(finalizer):
            yield ("finalizers", index), False, f"cannot hold {finalizer!r}", _KEY_HELP
