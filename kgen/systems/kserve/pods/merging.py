"""The strategic merge with which KServe lays one pod over another, and the way back from its result."""

from __future__ import annotations

from typing import Any

from kgen.core.findings import KeyPath
from kgen.core.objects import dig, entries
from kgen.source.list_keys import LIST_KEYS


def merge(theirs: Any, own: Any, field: str = "") -> Any:
    """A strategic merge in which `own` keeps its place in each list, so that its paths still hold."""
    if isinstance(own, dict) and isinstance(theirs, dict):
        both = theirs | own
        for key in theirs:
            if key in own and not isinstance(own[key], str):
                both[key] = merge(theirs[key], own[key], key)
        return both
    if not isinstance(own, list) or not isinstance(theirs, list):
        return theirs if own is None else own
    if not (key := _merge_key(field)):
        return own or theirs
    rest, merged = [item for item in theirs if isinstance(item, dict)], []
    for item in own:
        match = next((each for each in rest if isinstance(item, dict) and each.get(key) == item.get(key)), None)
        if match is not None:
            rest.remove(match)
        merged.append(item if match is None or field == "env" else merge(match, item))
    return merged + rest


def path_in(layer: Any, merged: Any, path: KeyPath) -> KeyPath | None:
    """Where one of the layers has this field of the result, if it does. Items of merged lists have another index."""
    found: KeyPath = ()
    for depth, part in enumerate(path):
        if isinstance(part, int) and (key := _merge_key(str(path[depth - 1]))):
            wanted = dig(merged, *path[: depth + 1], key)
            part = next((index for index, item in entries(layer, *found) if item.get(key) == wanted), "")
        found = (*found, part)
    return found if dig(layer, *found) is not None else None


def _merge_key(field: str) -> str:
    """A container's claims have a key for server-side apply alone."""
    return "" if field == "claims" else next(iter(LIST_KEYS.get(field, ())), "")
