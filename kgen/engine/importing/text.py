"""kgen.yaml's text, laid out as a person would: sections in order, and small maps on one line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from kgen.core.objects import Json
from kgen.output.emit import spell_key, spell_scalar
from kgen.source.scalars import as_kubectl

_FIRST = ("cluster", "namespaces", "platforms", "cohorts", "queues", "priorities", "admissionChecks")
_ONE_LINE_ENTRIES = ("cluster", "namespaces", "priorities", "manifests")
_WIDTH = 110
_PLAIN = re.compile(r"(?:[\w/$]|--?\w)(?:[\w./@+=$-]| (?=\w))*", re.ASCII)
_OTHER_TYPE = re.compile(r"\d{4}-\d\d?-\d\d?|[\d_.]+|0[xob].*")  # what some reader takes for a date or a number
_BLOCK = re.compile(r"[!-~][ -~]*(?<! )(?:\n(?:[ -~]*[!-~])?)*(?<!\n\n)")
# Maps of entries, and entries with much to say: one line each reads better than all on one.
_ALWAYS_BLOCK = frozenset({"predictor", "transformer", "explainer", "quota", "borrow", "lend", "steps", "patch"})
_SIZES = """\
# Manifests do not say how large nodes are. Fill in `nodes` and `node`, and kgen checks that pods and quotas fit.
# A quota that leaves out the cpu, memory or disk of its `node` then gets a share, unless it says shares: false.
"""
_PLACES = {"nodes": "# nodes: COUNT\n", "node": "# node: {cpu: CORES, memory: AMOUNT, gpu: COUNT}\n"}


def as_text(data: Json, schema: str) -> str:
    """`schema` is the path of the editor's schema, from kgen.yaml's folder."""
    head: Json = {key: data[key] for key in ("apiVersion", "namespace") if key in data}
    parts = [f"# yaml-language-server: $schema={schema}\n{_block(head, 0, depth=1)}"]
    for key in filter(data.get, dict.fromkeys([*_FIRST, *(key for key in data if key not in head)])):
        depth = 2 if key in _ONE_LINE_ENTRIES else 3
        parts.append(_platforms(data[key]) if key == "platforms" else _block({key: data[key]}, 0, depth))
    return "\n".join(parts)


def _platforms(platforms: Json) -> str:
    """Each with a commented place for what is not known of its nodes."""
    lines = ["" if all("node" in platform for platform in platforms.values()) else _SIZES, "platforms:\n"]
    for key, platform in platforms.items():
        written = _block({key: platform}, 2, depth=2)
        lines.append(written if platform else written.removesuffix(" {}\n") + "\n")
        lines += (f"    {line}" for name, line in _PLACES.items() if name not in platform)
    return "".join(lines)


def _block(fields: Json, margin: int, depth: int) -> str:
    """The first `depth` levels are in block style, whatever their size."""
    return "".join(_entries(fields, margin, depth))


def _entries(value: Json | list[Any], margin: int, depth: int) -> Iterator[str]:
    """A map's or a list's lines."""
    pad = " " * margin
    if isinstance(value, list):
        for item in value:
            written = _after_key(item, margin, margin + 1, 0)
            yield f"{pad}- {written.lstrip()}"
        return
    for name, item in value.items():
        key = spell_key(name, pad, _scalar)
        yield pad + key + _after_key(item, margin, margin + len(key), 1 if _stands_alone(name, item) else depth - 1)


def _after_key(value: Any, margin: int, column: int, depth: int) -> str:
    """What follows a key or a dash that ends at `column`. Its style depends on the room left on that line."""
    if isinstance(value, str) and "\n" in value and _BLOCK.fullmatch(value):
        return f" {spell_scalar(value, ' ' * (margin + 2))}\n"
    if not value or not isinstance(value, dict | list):
        return f" {_scalar(value, in_flow=False)}\n"
    if depth < 1 and _height(value) <= 2 and column + len(line := _flow(value)) < _WIDTH:
        return f" {line}\n"
    return "\n" + "".join(_entries(value, margin + 2, depth))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_flow, value))}]" if isinstance(value, list) else _scalar(value)


def _stands_alone(key: str, value: Any) -> bool:
    return key in _ALWAYS_BLOCK and isinstance(value, dict)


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
    if not value.isprintable():
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).strip()
    has_escapes = "'" not in value and ('"' in value or "\\" in value)
    return f"'{value}'" if has_escapes else json.dumps(value, ensure_ascii=False)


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
