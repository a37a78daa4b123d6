"""Objects that are named after their content, so that an edit makes a new one: PipelineVersions and Experiments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from kgen.core.objects import Identity, Json, compact, mapping, text
from kgen.engine.diff.changes import Level
from kgen.engine.diff.compare import Field, compare, differences
from kgen.engine.diff.normal import normal_value
from kgen.engine.diff.pairs import Pair

VERSION = ("pipelines.kubeflow.org", "PipelineVersion")
EXPERIMENT = ("kubeflow.org", "Experiment")
_HASH = re.compile(r"-[0-9a-f]{8,16}$")
_COUNTS = "trials.max, trials.parallel and trials.maxFailed"


def explain_successors(pairs: Sequence[Pair], existing: Iterable[tuple[Identity, Json]]) -> None:
    """Give each new one the fields in which it differs from the newest of `existing` that has its stem."""
    created = [pair for pair in pairs if pair.kind in (VERSION, EXPERIMENT) and pair.action == "create"]
    if not created:
        return
    by_identity = {pair.identity: pair for pair in pairs}
    earlier = [(i, body) for i, body in existing if i[:2] in (VERSION, EXPERIMENT) and _HASH.search(i.name)]
    earlier.sort(key=lambda each: (text(each[1], "metadata", "creationTimestamp"), each[0]))
    newest = {_stem(identity, body): (identity, body) for identity, body in earlier}
    for pair in created:
        if not pair.after or not (found := newest.get(_stem(pair.identity, pair.after.body))):
            continue
        (old, body), gone = found, by_identity.get(found[0])
        if gone and gone.after:
            continue  # both are rendered, so neither follows the other
        if pair.kind == VERSION:
            pair.fields = _version_fields(mapping(body, "spec"), mapping(pair.after.body, "spec"))
            pair.say(
                Level.INFORMS, f"a new version of the pipeline {text(body, 'spec', 'pipelineName')}, after {old.name}"
            )
        else:
            pair.fields = compare(body | {"metadata": {}}, pair.after.body | {"metadata": {}})
            pair.say(
                Level.DISRUPTS,
                f"this edit starts a new search, without the trials of {old.name}; "
                f"only {_COUNTS} can be edited in place",
            )
        if gone:
            gone.say(Level.INFORMS, f"superseded by {pair.identity.name}")


def outranked(pairs: Iterable[Pair]) -> Iterator[str]:
    """A note for each rendered version that the cluster already has, with a later one beside it."""
    stored = [pair for pair in pairs if pair.kind == VERSION and pair.before]
    stored.sort(key=_created)
    latest = {_stem(pair.identity, pair.before or {}): pair for pair in stored}
    for pair in stored:
        if pair.after and _created(later := latest[_stem(pair.identity, pair.before or {})]) > _created(pair):
            yield (
                f"KFP runs {later.identity.name} and not the rendered {pair.identity.name}, as it was created later: "
                "run `kgen render` in a clone with the whole history, which gives the rendered one a new name"
            )


def _created(pair: Pair) -> str:
    return text(pair.before, "metadata", "creationTimestamp")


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


def _version_fields(*specs: Json) -> list[Field]:
    own = ("pipelineSpec", "platformSpec", "displayName")
    outlines = [_less(s, *own) | outline(mapping(s, "pipelineSpec"), mapping(s, "platformSpec")) for s in specs]
    return differences(("", ""), *map(normal_value, outlines))


def _stem(identity: Identity, body: Json) -> Identity:
    return identity._replace(name=text(body, "spec", "pipelineName") or _HASH.sub("", identity.name))


def _less(fields: Json, *keys: str) -> Json:
    return {key: value for key, value in fields.items() if key not in keys}
