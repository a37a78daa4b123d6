"""What is known of a path."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from kgen.core.findings import KeyPath, Location


class Answer(NamedTuple):
    title: str
    meaning: str
    value: Any  # None where there is none
    places: list[tuple[str, Location]]  # each reads as its text, then the location


def split_path(written: str, data: Any) -> tuple[KeyPath, Any]:
    """A dotted path as parts, and the value there or None. Keys may hold dots, so `data` decides where they end."""
    words = re.sub(r"\[(\d{1,9})\]", r".\1", written).strip(".").split(".") if written else []
    path: list[str | int] = []
    while words:
        lengths = range(len(words), 0, -1) if isinstance(data, dict) else ()
        length = next((n for n in lengths if ".".join(words[:n]) in data), 1)
        key, words = ".".join(words[:length]), words[length:]
        if isinstance(data, list) and key.isascii() and key.isdigit() and len(key) < 10:
            path.append(int(key))
            data = data[int(key)] if int(key) < len(data) else None
        else:
            path.append(key)
            data = data.get(key) if isinstance(data, dict) else None
    return tuple(path), data
