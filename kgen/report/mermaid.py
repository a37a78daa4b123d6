"""Graphs as Mermaid flowcharts."""

from __future__ import annotations

import re

from kgen.engine.graph.model import Graph

_SHAPES = {"cohort": "{{%s}}", "queue": "([%s])", "platform": "[(%s)]", "component": "(%s)"}


def as_mermaid(graph: Graph) -> str:
    ids = {identity: f"n{index}" for index, identity in enumerate(graph.nodes)}
    lines = [
        ids[key] + _SHAPES.get(node.kind, "[%s]") % _label(node.title, node.detail) for key, node in graph.nodes.items()
    ]
    for tail, head, label in graph.edges:
        lines.append(f"{ids[tail]} -->{f'|{_label(label)}|' if label else ''} {ids[head]}")
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def _label(*lines: str) -> str:
    """Whatever Mermaid, its Markdown or its HTML could read as syntax becomes a numbered entity."""
    escaped = (re.sub(r"[^A-Za-z0-9 ,./-]", lambda match: f"#{ord(match[0])};", line) for line in lines if line)
    return f'"{"<br>".join(escaped)}"'
