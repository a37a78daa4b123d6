"""Cohorts, queues, platforms and services, and what draws on what."""

from __future__ import annotations

from collections.abc import Mapping

from kgen.core.quantity import Quantity
from kgen.core.words import counted
from kgen.engine.graph.model import Edge, Graph, Node
from kgen.engine.render.context import Context
from kgen.model.platforms import Platform
from kgen.systems.kserve.pods.components import ComponentPod
from kgen.systems.kueue.model import QuotaHolder
from kgen.systems.kueue.render.quota import platforms_of

Limits = Mapping[str, Quantity | None]


def overview_graph(ctx: Context) -> Graph:
    config, graph = ctx.config, Graph(f"environment {ctx.source.environment.name}", {}, [])
    for key, cohort in config.cohorts.items():
        _add_holder(graph, Node("cohort", key), cohort, cohort.parent)
    for key, queue in config.queues.items():
        admitted = "for " + ", ".join(queue.namespaces) if queue.namespaces else ""
        _add_holder(graph, Node("queue", key, admitted), queue, queue.cohort)
    for pod in ctx.pods:
        if isinstance(pod, ComponentPod):
            _add_component(graph, ctx, pod)
    for key, platform in config.platforms.items():
        _add(graph, Node("platform", key, _describe(platform)))
    return graph


def _add(graph: Graph, node: Node, within: str = "") -> str:
    graph.nodes.setdefault(identity := f"{within}{node.kind} {node.name}", node)
    return identity


def _add_holder(graph: Graph, node: Node, holder: QuotaHolder, cohort: str | None) -> None:
    parent = _add(graph, Node("cohort", cohort)) if cohort else None
    identity = _add(graph, node)
    if parent:
        graph.edges.append(Edge(parent, identity))
    for platform in platforms_of(holder):
        parts: dict[str, Mapping[str, Limits]]
        parts = {"quota": holder.quota, "borrows": holder.borrow or {}, "lends": holder.lend or {}}
        label = "; ".join(f"{what} {_amounts(each[platform])}" for what, each in parts.items() if platform in each)
        graph.edges.append(Edge(identity, f"platform {platform}", label))


def _add_component(graph: Graph, ctx: Context, pod: ComponentPod) -> None:
    service = _add(graph, Node("service", "/".join(filter(None, (pod.namespace, pod.owner.name)))))
    least, most = pod.replicas
    replicas = counted(least, "replica") if least == most else f"{least} to {most or 'any number of'} replicas"
    identity = _add(graph, Node("component", pod.what.removeprefix("the "), replicas), service)
    graph.edges.append(Edge(service, identity))
    if queue := ctx.local_queues.get((pod.namespace, pod.queue)):
        graph.edges.append(Edge(identity, f"queue {queue}", "admitted by"))
    graph.edges.extend(Edge(identity, f"platform {platform}", "runs on") for platform in pod.platforms)


def _amounts(resources: Limits) -> str:
    return ", ".join(f"{'unlimited' if amount is None else amount} {name}" for name, amount in resources.items())


def _describe(platform: Platform) -> str:
    nodes = platform.nodes
    count = (
        "" if not nodes else f"{nodes.max} x" if nodes.min == nodes.max else f"{nodes.min or 0}-{nodes.max or 'any'} x"
    )
    size = _amounts(platform.node) if platform.node else "node" if count else ""
    return "; ".join(filter(None, (platform.arch, f"{count} {size}".strip())))
