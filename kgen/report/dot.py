"""Graphs in Graphviz's language."""

from __future__ import annotations

from kgen.engine.graph.model import Graph
from kgen.report.terminal import printable

_SHAPES = {"cohort": "hexagon", "queue": "ellipse", "platform": "cylinder"}


def as_dot(graph: Graph) -> str:
    ids = {identity: f"n{index}" for index, identity in enumerate(graph.nodes)}
    lines = [f"label={_label(graph.title)}", "rankdir=LR"]
    for identity, node in graph.nodes.items():
        lines.append(
            f"{ids[identity]} [label={_label(node.title, node.detail)}, shape={_SHAPES.get(node.kind, 'box')}]"
        )
    lines += [f"{ids[tail]} -> {ids[head]} [label={_label(label)}]" for tail, head, label in graph.edges]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _label(*lines: str) -> str:
    escaped = (
        printable(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines if line
    )
    return '"' + "\\n".join(escaped) + '"'
