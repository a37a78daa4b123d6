"""Credentials in maps and lists, where a key or a neighbour may say what a value is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from kgen.credentials import LEFT_OUT
from kgen.credentials.text import Span, spans
from kgen.credentials.words import WRAPPERS, is_credential, may_name_one

Path = tuple[str | int, ...]

# Maps whose keys are free, and whose values are names, labels or types.
_OF_NAMES = frozenset({"inputs", "requires", "each", "labels", "matchLabels", "selector", "nodeSelector"})
_OF_NO_VALUES = frozenset({"encryptedData", "sops", "openAPIV3Schema"})
# In a script or a file's text, this is someone's example of a login.
_EXAMPLE = r"(?i)[^:]*:(?:my|your)?[_-]?(?:password|passwd|pass|pwd|secret|token)"
_SECRETS_OPEN_KEYS = ("apiVersion", "kind", "metadata", "type", "immutable")


class Held(NamedTuple):
    """A scalar with credentials in it, or with a gap where import left one out."""

    path: Path
    text: str
    spans: tuple[Span, ...]

    def of(self, span: Span) -> str:
        return self.text[span.start : span.end]


def is_secret(body: Any) -> bool:
    return isinstance(body, dict) and body.get("kind") == "Secret" and body.get("apiVersion") == "v1"


def scalars(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Every text and number in it."""
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from scalars(item, (*path, key))
    elif value is not None and not isinstance(value, bool):
        yield path, str(value)


def scalar_at(value: Any, path: Path) -> str:
    """As text; or nothing, where there is none."""
    try:
        found = reduce(getitem, path, value)
    except (LookupError, TypeError):
        return ""
    return str(found) if isinstance(found, str | int | float) else ""


def secret_values(body: dict[str, Any]) -> Iterator[tuple[Path, str]]:
    """What a Secret holds, also under a key that is misspelt or wrongly indented."""
    return scalars({key: value for key, value in body.items() if key not in _SECRETS_OPEN_KEYS})


def held_in(value: Any) -> list[Held]:
    """Every scalar that holds a credential. All of a Secret's values do."""
    found: list[Held] = []
    _search(value, [], "", found)
    if is_secret(value):
        found += (Held(path, text, (Span(0, len(text), ""),)) for path, text in secret_values(value) if text)
    return found


def credentials_in(value: Any) -> set[str]:
    return {held.of(span) for held in held_in(value) for span in held.spans}


def _search(value: Any, path: list[str | int], name: str, found: list[Held]) -> None:
    """`name` is what this value is given to. Most of a render's input passes through here, so it makes no tuples."""
    if isinstance(value, dict):
        keys_name = (not path or path[-1] not in _OF_NAMES) and "secretName" not in value  # beside which are its keys
        for key, item in value.items():
            if key in WRAPPERS:
                own = str(value.get("name") or name or (path[-1] if path[-2:-1] == ["inputs"] else ""))
            elif key in _OF_NO_VALUES:
                continue
            else:
                own = key if keys_name and isinstance(key, str) else ""
            path.append(key)
            _search(item, path, own, found)
            path.pop()
    elif isinstance(value, list | tuple):
        option = ""
        for index, item in enumerate(value):
            is_option = isinstance(item, str) and item.startswith("-")
            path.append(index)
            _search(item, path, "" if is_option else option, found)
            path.pop()
            option = item if is_option and "=" not in item and " " not in item else ""
    elif value is not None and not isinstance(value, bool):
        text = str(value)
        inside = spans(text)
        if inside and "\n" in text:
            inside = tuple(span for span in inside if not re.fullmatch(_EXAMPLE, text[span.start : span.end]))
        if name and may_name_one(name) and is_credential(name, text.strip()):
            inside = (Span(0, len(text), name),)
        if inside or LEFT_OUT in text:
            found.append(Held(tuple(path), text, inside))
