"""An edited pipeline is a new version, which a diff shows step by step."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.objects import Identity, Json, compact, mapping, text
from kgen.engine.diff.changes import Level
from kgen.engine.diff.compare import differences
from kgen.engine.diff.hooks import Comparison, Folder
from kgen.engine.diff.normal import normal_value
from kgen.engine.diff.successors import created, stem, successors
from kgen.systems.kfp import GROUP

_VERSION = (GROUP, "PipelineVersion")
FOLDERS = {
    "kfp": Folder(
        lambda entry: ("pipelines", entry),
        content=lambda documents: outline(mapping(documents, 0), mapping(documents, 1)),
        repeated_in=lambda path: f"{path.partition('/components/')[0]}/pipeline.yaml" if "/components/" in path else "",
    )
}


def explain(comparison: Comparison) -> None:
    for pair, old, new in successors(comparison, _VERSION, _pipeline):
        pair.fields, pair.outlined = differences(("", ""), _outlined(old.body), _outlined(new.body)), True
        pipeline = text(old.body, "spec", "pipelineName")
        pair.say(Level.INFORMS, f"a new version of the pipeline {pipeline}, after {old.name}")
    if comparison.live and comparison.earlier is not None:
        comparison.live.notes += _outranked(comparison, comparison.live.objects)


def _outranked(comparison: Comparison, objects: dict[Identity, Json]) -> Iterator[str]:
    """A note for each rendered version that the cluster already has, with a later one beside it."""
    stored = sorted((each for each in objects if each[:2] == _VERSION), key=lambda each: created(objects[each]))
    latest = {_pipeline(each, objects[each]): each for each in stored}
    for ours in (p.identity for p in comparison.pairs if p.after and p.kind == _VERSION and p.identity in objects):
        if created(objects[later := latest[_pipeline(ours, objects[ours])]]) > created(objects[ours]):
            yield (
                f"KFP runs {later.name} and not the rendered {ours.name}, as it was created later: "
                "run `kgen render` in a clone with the whole history, which gives the rendered one a new name"
            )


def outline(spec: Json, platform: Json) -> Json:
    """KFP's IR with all that it says of one step in one place. Nothing is left out."""
    kubernetes = mapping(platform, "platforms", "kubernetes")
    components, executors = dict(mapping(spec, "components")), dict(mapping(spec, "deploymentSpec", "executors"))
    pods = dict(mapping(kubernetes, "deploymentSpec", "executors"))
    tasks, steps = mapping(spec, "root", "dag", "tasks"), {}
    for name in tasks:
        task = mapping(tasks, name)
        component = mapping(components.pop(text(task, "componentRef", "name"), None))
        label = text(component, "executorLabel")
        executor = mapping(executors.pop(label, None))
        parts = task | component | _less(executor, "container") | mapping(executor, "container")
        steps[name] = parts | compact({"pod": pods.pop(label, None)})
    root = _less(mapping(spec, "root"), "dag") | _less(mapping(spec, "root", "dag"), "tasks")
    rest = _less(spec, "root", "components", "deploymentSpec") | _less(kubernetes, "deploymentSpec")
    others = _less(mapping(platform, "platforms"), "kubernetes")
    return compact(
        {
            "steps": steps,
            **root,
            **rest,
            "components": components,
            "executors": executors,
            "pods": pods,
            "platforms": others,
        }
    )


def _outlined(version: Json) -> Json:
    spec = mapping(version, "spec")
    steps = outline(mapping(spec, "pipelineSpec"), mapping(spec, "platformSpec"))
    normal: Json = normal_value(_less(spec, "pipelineSpec", "platformSpec", "displayName") | steps)
    return normal


def _pipeline(identity: Identity, body: Json) -> Identity:
    return identity._replace(name=text(body, "spec", "pipelineName") or stem(identity, body).name)


def _less(fields: Json, *keys: str) -> Json:
    return {key: value for key, value in fields.items() if key not in keys}
