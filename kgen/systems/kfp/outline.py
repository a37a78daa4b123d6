"""A pipeline as diff shows it: KFP's IR with all that it says of one step in one place. Nothing is left out."""

from __future__ import annotations

from collections.abc import Callable

from kgen.core.findings import KeyPath, Place
from kgen.core.objects import Json, Object, compact, dig, mapping
from kgen.systems.kfp import ir
from kgen.systems.kfp.ir.reader import read


def outline(spec: Json, platform: Json) -> Json:
    return _outline({"spec": {"pipelineSpec": spec, "platformSpec": platform}}).body


def outline_at(version: Object) -> Callable[..., Place]:
    """From a path in a PipelineVersion's outline to where that field was asked for."""
    outlined = _outline(version.body)
    return lambda *path: version.at(*outlined.at(*path).path)


def _outline(body: Json) -> Object:
    """Its origins are paths in the PipelineVersion."""
    graph, result = read(dig(body, *ir.SPEC), dig(body, *ir.PLATFORM)), Object({"steps": {}}, {(): ("spec",)})

    def gather(into: Json, home: KeyPath, path: KeyPath, *but: str) -> None:
        for key, value in mapping(body, *path).items():
            if key not in but:
                into[key], result.origins[*home, key] = value, (*path, key)

    homes = {"components": ir.COMPONENTS, "executors": ir.EXECUTORS, "pods": ir.PODS}
    left = {key: dict(mapping(body, *path)) for key, path in homes.items()}  # what no step has shown
    for name, task in graph.root.tasks.items():
        step = result.body["steps"].setdefault(name, {})
        home, label = ("steps", name), graph.component(task).executor
        result.origins[home], result.origins[*home, "pod"] = (*ir.TASKS, name), (*ir.PODS, label)
        gather(step, home, (*ir.TASKS, name))
        if left["components"].pop(task.component, None):
            gather(step, home, (*ir.COMPONENTS, task.component))
        if left["executors"].pop(label, None):
            gather(step, home, (*ir.EXECUTORS, label), "container")
            gather(step, home, (*ir.EXECUTORS, label, "container"))
        step |= compact({"pod": left["pods"].pop(label, None)})
    gather(result.body, (), ir.ROOT, "dag")
    gather(result.body, (), (*ir.ROOT, "dag"), "tasks")
    gather(result.body, (), ir.SPEC, "root", "components", "deploymentSpec")
    gather(result.body, (), ir.KUBERNETES, "deploymentSpec")
    gather(left.setdefault("platforms", {}), ("platforms",), ir.KUBERNETES[:-1], "kubernetes")
    return Object(compact(result.body | left), result.origins | {(key,): path for key, path in homes.items()})
