"""The writer's layout for files that people read and edit: small maps on one line, and few quotes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from kgen.core.objects import Json
from kgen.output.emit import quoted, spell_key, spell_scalar
from kgen.source.scalars import as_kubectl

_WIDTH = 110
_PLAIN = re.compile(r"(?:[\w/$]|--?\w)(?:[\w./@+=$-]| (?=\w))*", re.ASCII)
_OTHER_TYPE = re.compile(r"\d{4}-\d\d?-\d\d?|[\d_.]+|0[xob].*")  # what some reader takes for a date or a number
_BLOCK = re.compile(r"[!-~][ -~]*(?<! )(?:\n(?:[ -~]*[!-~])?)*(?<!\n\n)")


def readable(fields: Json, margin: int, depth: int, blocks: Collection[str]) -> str:
    """The first `depth` levels, and the maps under the keys `blocks`, are in block style whatever their size."""
    return "".join(_entries(fields, margin, depth, blocks))


def _entries(value: Json | list[Any], margin: int, depth: int, blocks: Collection[str]) -> Iterator[str]:
    """A map's or a list's lines."""
    pad = " " * margin
    if isinstance(value, list):
        for item in value:
            written = _after_key(item, margin, margin + 1, 0, blocks)
            yield f"{pad}- {written.lstrip()}"
        return
    for name, item in value.items():
        key = spell_key(name, pad, _scalar)
        below = 1 if name in blocks and isinstance(item, dict) else depth - 1
        yield pad + key + _after_key(item, margin, margin + len(key), below, blocks)


def _after_key(value: Any, margin: int, column: int, depth: int, blocks: Collection[str]) -> str:
    """What follows a key or a dash that ends at `column`. Its style depends on the room left on that line."""
    if isinstance(value, str) and "\n" in value and _BLOCK.fullmatch(value):
        return f" {spell_scalar(value, ' ' * (margin + 2))}\n"
    if not value or not isinstance(value, dict | list):
        return f" {_scalar(value, in_flow=False)}\n"
    if depth < 1 and _height(value) <= 2 and column + len(line := _flow(value)) < _WIDTH:
        return f" {line}\n"
    return "\n" + "".join(_entries(value, margin + 2, depth, blocks))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_flow, value))}]" if isinstance(value, list) else _scalar(value)


def _height(value: Any) -> int:
    """How deep maps nest in it. Lists of scalars add nothing."""
    if isinstance(value, dict):
        return 1 + max(map(_height, value.values()), default=0)
    if isinstance(value, list):
        return max((_height(item) + 1 for item in value if isinstance(item, dict | list)), default=0)
    return 3 if isinstance(value, str) and "\n" in value else 0


def _scalar(value: Any, in_flow: bool = True) -> str:
    if not isinstance(value, str):
        return spell_scalar(value)
    if _is_plain(value, in_flow):
        return value
    has_escapes = value.isprintable() and "'" not in value and ('"' in value or "\\" in value)
    return f"'{value}'" if has_escapes else quoted(value)


@lru_cache(maxsize=8192)
def _is_plain(value: str, in_flow: bool) -> bool:
    """Whether every reader takes it for this text without quotes. Some refuse a colon inside brackets."""
    probe = value if in_flow else re.sub(r"(?<=\w):(?=[\w/])", "/", value)
    if len(value) > _WIDTH or not _PLAIN.fullmatch(probe) or _OTHER_TYPE.fullmatch(value.replace(":", ".")):
        return False
    try:
        return value in ("y", "n") or bool(as_kubectl(value) == value)  # those two are booleans to kubectl alone
    except ValueError:
        return False
