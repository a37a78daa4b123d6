"""kgen.yaml's text, laid out as a person would: sections in order, and small maps on one line."""

from __future__ import annotations

import io
import re
from textwrap import indent
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from kgen.objects import Json
from kgen.output.emit import emit
from kgen.source.scalars import as_kubectl

_SECTIONS = (
    *("cluster", "namespaces", "platforms", "cohorts", "queues", "priorities", "admissionChecks"),
    *("inferenceServices", "pipelines", "manifests"),
)
_ONE_LINE_ENTRIES = ("cluster", "namespaces", "priorities", "manifests")
_WIDTH = 110
_TAG = "tag:yaml.org,2002:"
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
    for key in filter(data.get, _SECTIONS):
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
    yaml, out = YAML(typ="safe", pure=True), io.StringIO()
    yaml.width = 2**30
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.serialize(_node(fields, margin, 0, depth), out)
    return indent(out.getvalue(), " " * margin)


def _node(value: Any, margin: int, used: int, depth: int = 0, *, in_flow: bool = False) -> Node:
    """YAML's node, whose style depends on the room left on its line. `used` is what the value's key takes of that."""
    if not isinstance(value, dict | list):
        return _scalar(value, in_flow)
    flow = in_flow or not value or (depth < 1 and _height(value) <= 2 and margin + used + _length(value) <= _WIDTH)
    if isinstance(value, list):
        items = [_node(item, margin + 2, 2, in_flow=flow) for item in value]
        return SequenceNode(f"{_TAG}seq", items, flow_style=flow)
    pairs = [
        (
            _scalar(key, in_flow=True),
            _node(item, margin + 2, len(key) + 2, 1 if _stands_alone(key, item) else depth - 1, in_flow=flow),
        )
        for key, item in value.items()
    ]
    return MappingNode(f"{_TAG}map", pairs, flow_style=flow)


def _stands_alone(key: str, value: Any) -> bool:
    return key in _ALWAYS_BLOCK and isinstance(value, dict)


def _height(value: Any) -> int:
    """How deep maps nest in it. Lists of scalars add nothing."""
    if isinstance(value, dict):
        return 1 + max(map(_height, value.values()), default=0)
    if isinstance(value, list):
        return max((_height(item) + 1 for item in value if isinstance(item, dict | list)), default=0)
    return 3 if isinstance(value, str) and "\n" in value else 0


def _length(value: Any) -> int:
    """About how long it is on one line."""
    if isinstance(value, dict):
        return sum(len(key) + 4 + _length(item) for key, item in value.items())
    return sum(2 + _length(item) for item in value) if isinstance(value, list) else len(str(value)) + 1


def _scalar(value: Any, in_flow: bool) -> Node:
    if not isinstance(value, str):
        kind = "null" if value is None else type(value).__name__
        return ScalarNode(f"{_TAG}{kind}", emit([value]).strip())
    if "\n" in value and not in_flow and _BLOCK.fullmatch(value):
        return ScalarNode(f"{_TAG}str", value, style="|")
    return ScalarNode(f"{_TAG}str", value, style=None if _is_plain(value, in_flow) else '"')


def _is_plain(value: str, in_flow: bool) -> bool:
    """Whether every reader takes it for this text without quotes. Some refuse a colon inside brackets."""
    probe = value if in_flow else re.sub(r"(?<=\w):(?=[\w/])", "/", value)
    if len(value) > _WIDTH or not _PLAIN.fullmatch(probe) or _OTHER_TYPE.fullmatch(value.replace(":", ".")):
        return False
    try:
        return bool(as_kubectl(value) == value)
    except ValueError:
        return False
