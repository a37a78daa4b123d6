"""The API server's rules for `metadata`, which no CRD spells out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, Object, mapping, sequence, text
from kgen.core.systems import parts
from kgen.engine.schemas.messages import subject

_KEY_HELP = (
    "use at most 63 letters, digits, -, _ and ., with a letter or digit at each end, "
    "after an optional prefix such as example.com/"
)
_SYSTEMS = list(parts("metadata"))
_PATH_SEGMENT = re.compile(r"(?!\.\.?$)[^/%]*")


def metadata_problems(obj: Object, resource: Json, path: KeyPath) -> Iterator[Problem]:
    """`resource` is the object's body, or a resource that is embedded at `path`, whose name is freer."""
    metadata = mapping(resource, "metadata")
    if not path and not (metadata.get("name") or metadata.get("generateName")):
        yield error("schema/missing-field", obj.at("metadata"), f"this {obj.kind} has no name", "add metadata.name")
    name, at = text(metadata, "name"), partial(obj.at, *path)
    if name and not (_PATH_SEGMENT.fullmatch(name) if path else names.is_subdomain(name)):
        message = f"{subject(obj, (*path, 'metadata', 'name'))} is not a valid name"
        help = f"use one such as {names.as_dns_label(name)}"
        yield error("schema/invalid-value", at("metadata", "name"), message, help)
    for index, finalizer in enumerate(sequence(metadata, "finalizers")):
        if isinstance(finalizer, str) and not names.is_label_key(finalizer):
            message = f"{subject(obj, (*path, 'metadata', 'finalizers'))} cannot hold {finalizer!r}"
            yield error("schema/invalid-value", at("metadata", "finalizers", index), message, _KEY_HELP)
    for system in _SYSTEMS:
        for problem in system.common_problems(metadata, at):
            if "/not-a-" not in problem.code:  # the schema itself has the types
                yield problem._replace(code="schema/invalid-value")
