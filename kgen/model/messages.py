"""pydantic's errors in the user's words."""

from __future__ import annotations

import re
from typing import Any

from pydantic_core import ErrorDetails

from kgen.core.findings import KeyPath, Place, Problem, error
from kgen.core.words import listing, nearest, suggest
from kgen.model.base import Mistake
from kgen.model.shape import keys_of, section_at
from kgen.source.scalars import BLANK

# Keys that people bring from Kubernetes, KServe, Kueue and KFP, in lower case without underscores, and kgen's own.
_ELSEWHERE = {
    "disklimit": "resources.disk",
    "disk": "resources.disk",
    "ephemeralstorage": "resources.disk",
    "cpu": "resources.cpu",
    "memory": "resources.memory",
    "gpu": "resources.gpu",
    "gpus": "resources.gpu",
    "requests": "resources",
    "minreplicas": "replicas.min",
    "maxreplicas": "replicas.max",
    "storageuri": "uri",
    "modelformat": "format",
    "packagestoinstall": "packages",
    "baseimage": "image",
    "queueingstrategy": "strategy",
    "services": "inferenceServices",
}
_EXPECTED = {
    "string_type": ("text", "write one value, in quotes if it has brackets or `: `"),
    "bool_type": ("true or false", "write true or false"),
    "bool_parsing": ("true or false", "write true or false"),
    "tuple_type": ("a list", "write it in brackets, such as [a, b]"),
    "dict_type": ("a map", "write it as {key: value}"),
    "model_type": ("a map", "write it as {key: value}"),
}


def path_of(details: ErrorDetails) -> KeyPath:
    return details["loc"][:-1] if _is_about_key(details) else details["loc"]


def _is_about_key(details: ErrorDetails) -> bool:
    """pydantic marks a map's key by a last part that a user can also write as a key."""
    return details["loc"][-2:] == (details["input"], "[key]") and details["type"] != "extra_forbidden"


def explain(details: ErrorDetails) -> Problem:
    path, kind, context = path_of(details), details["type"], details.get("ctx", {})
    at = Place(path, key=_is_about_key(details) or kind == "extra_forbidden")
    if kind == "extra_forbidden":
        return error("input/unknown-key", at, f"unknown key {path[-1]}", _help_for_key(path))
    if kind == "missing":
        help = "add apiVersion: kgen/v1" if path == ("apiVersion",) else f"add {path[-1]}. {_description(path)}"
        return error("input/missing-key", at, f"the key {path[-1]} is missing", help.strip())
    cause = context.get("error")
    if isinstance(cause, Mistake):
        return error(cause.code, at, str(cause), cause.help)
    if cause:
        message, _, help = str(cause).rpartition(": ")
        return error("input/invalid-value", at, message or help, help if message else "correct the value")
    found = _describe(details["input"])
    if kind == "literal_error":
        allowed = re.findall(r"'([^']*)'", context["expected"])
        message = f"expected {listing(allowed, 'or')}, and found {found}"
        return error("input/invalid-value", at, message, suggest(str(details["input"]), allowed))
    if kind in _EXPECTED:
        expected, help = _EXPECTED[kind]
        if section := section_at(path):
            help = f"write it as {{key: value}}, with {listing(keys_of(section), 'or')}"
        return error("input/invalid-value", at, f"expected {expected}, and found {found}", help)
    return error("input/invalid-value", at, f"{found} is not allowed here", details["msg"].lower())


def _help_for_key(path: KeyPath) -> str:
    key, section = str(path[-1]), section_at(path[:-1])
    known = list(keys_of(section)) if section else []
    own = _ELSEWHERE.get(key.lower().replace("_", "").replace("-", ""), "")
    if own.partition(".")[0] in known:
        return f"use {own}"
    if match := nearest(key, known):
        return f"did you mean {match}?"
    return f"the keys here are {', '.join(known)}"


def _description(path: KeyPath) -> str:
    section = section_at(path[:-1])
    return (keys_of(section)[str(path[-1])].description if section else "") or ""


def _describe(value: Any) -> str:
    if value is None or value is BLANK:
        return "nothing"
    return "a map" if isinstance(value, dict) else "a list" if isinstance(value, list) else repr(str(value)[:80])
