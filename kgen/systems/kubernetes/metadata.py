"""What the API server asks of any object's namespace, labels and annotations. Rules and schemas both ask here."""

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Problem, error
from kgen.core.objects import Json
from kgen.engine.check.wording import as_key, shown
from kgen.systems.kubernetes.rules.containers import is_short_name
from kgen.systems.kubernetes.rules.labels import Locate, invalid_key, is_key, labels, not_a_string

_ANNOTATIONS = 256 * 1024


def common_problems(metadata: Json, at: Locate) -> Iterator[Problem]:
    if (namespace := metadata.get("namespace")) is not None and not isinstance(namespace, str):
        yield not_a_string(at("metadata", "namespace"), namespace, "a namespace")
    elif namespace and not is_short_name(namespace):
        help = f"use at most 63 lower-case letters, digits and -, such as {names.as_dns_label(namespace)}"
        message = f"{shown(namespace)} is not a valid name for a namespace"
        yield error("kubernetes/invalid-name", at("metadata", "namespace"), message, help)
    yield from marks(metadata, at)


def marks(metadata: Json, at: Locate) -> Iterator[Problem]:
    for field in ("labels", "annotations"):
        if isinstance(written := metadata.get(field), dict):
            yield from labels(written, at, ("metadata", field)) if field == "labels" else _annotations(written, at)
        elif written is not None:
            message = f"{field} must be a map, and is {shown(written)}"
            yield error("kubernetes/not-a-map", at("metadata", field), message, "write KEY: VALUE pairs")


def _annotations(written: Json, at: Locate) -> Iterator[Problem]:
    size = 0
    for key, value in written.items():
        if not is_key(key.lower()):
            yield invalid_key(as_key(at("metadata", "annotations", key)), key)
        if isinstance(value, str):
            size += len(key) + byte_size(value)
        elif value is not None:
            yield not_a_string(at("metadata", "annotations", key), value, "an annotation's value")
    if size > _ANNOTATIONS:
        message = f"the annotations take {size:,} bytes, above the limit of {_ANNOTATIONS:,}"
        yield error("kubernetes/too-large", at("metadata", "annotations"), message, "move the long ones to a ConfigMap")


def byte_size(value: str) -> int:
    return len(value) if value.isascii() else len(value.encode(errors="replace"))
