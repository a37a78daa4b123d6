"""`kgen graph`."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from kgen.cli.console import Environments, show_findings, write
from kgen.core.findings import KgenError
from kgen.source.discovery import find


class Format(StrEnum):
    text = "text"
    mermaid = "mermaid"
    dot = "dot"


def graph(
    environments: Environments = None,
    pipeline: Annotated[str | None, typer.Option(metavar="NAME", help="Draw this pipeline's steps.")] = None,
    format: Annotated[Format, typer.Option(help="How to draw it.")] = Format.text,
) -> None:
    """Draw cohorts, queues, platforms and workloads, or a pipeline's steps.

    Example: kgen graph env/prod --pipeline digits --format mermaid
    """
    from kgen.build import Build
    from kgen.engine.graph.overview import overview_graph
    from kgen.report.dot import as_dot
    from kgen.report.graph_text import as_lanes, as_trees
    from kgen.report.mermaid import as_mermaid
    from kgen.systems.kfp.drawing import pipeline_graph

    found = find(environments or [])
    if len(found) > 1 and format is Format.mermaid:
        raise KgenError("a Mermaid diagram shows one environment", f"name one, such as {found[0].name}")
    draw = {Format.text: as_lanes if pipeline else as_trees, Format.mermaid: as_mermaid, Format.dot: as_dot}[format]
    drawings = []
    for build in map(Build, found):
        if not build.ok or not build.state or not (ctx := build.state.rendered):
            show_findings(build.findings)
            raise typer.Exit(1)
        drawn = pipeline_graph(ctx, pipeline) if pipeline else overview_graph(build.environment.name, build.state)
        drawings.append(draw(drawn))
    write("\n".join(drawings))
