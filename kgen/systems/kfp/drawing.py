"""A pipeline's steps, read from the IR that KFP will run."""

from __future__ import annotations

from graphlib import TopologicalSorter

from kgen.core.findings import KgenError
from kgen.core.objects import Json, mapping, sequence, text
from kgen.core.words import suggest
from kgen.engine.graph.model import Edge, Graph, Node
from kgen.engine.render.context import Context


def pipeline_graph(ctx: Context, key: str) -> Graph:
    if key not in ctx.config.pipelines:
        raise KgenError(f"there is no pipeline {key}", suggest(key, ctx.config.pipelines, "add it under `pipelines`"))
    path = f"kfp/{ctx.config.pipelines[key].name or key}/pipeline.yaml"
    tasks = mapping(next(file for file in ctx.files if file.path == path).documents[0], "root", "dag", "tasks")
    waits = {name: [each for each in sequence(task, "dependentTasks") if each in tasks] for name, task in tasks.items()}
    nodes = {name: Node("step", name, _params(tasks[name])) for name in TopologicalSorter(waits).static_order()}
    edges = [Edge(other, name, _passed(tasks[name], other)) for name in nodes for other in waits[name]]
    return Graph(f"pipeline {key}", nodes, edges)


def _params(task: Json) -> str:
    used = [
        name
        for each in mapping(task, "inputs", "parameters").values()
        if (name := text(each, "componentInputParameter"))
    ]
    return f"params: {', '.join(used)}" if used else ""


def _passed(task: Json, producer: str) -> str:
    return ", ".join(
        text(source, f"taskOutput{kind}", f"output{kind}Key")
        for kind, group in (("Artifact", "artifacts"), ("Parameter", "parameters"))
        for source in mapping(task, "inputs", group).values()
        if text(source, f"taskOutput{kind}", "producerTask") == producer
    )
