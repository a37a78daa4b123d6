"""Whether the parts of a pipeline's IR fit together. KFP finds out only when a run is made, or reaches the task."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.words import suggest
from kgen.engine.check.wording import Fault, shown
from kgen.systems.kfp.render import ir
from kgen.systems.kfp.render.graph import find_cycle
from kgen.systems.kfp.render.wiring import TASK_NAME, TYPES, parameter_type

_GROUPS = {"parameters": "Parameter", "artifacts": "Artifact"}
_COMPONENTS = (*ir.SPEC, "components")
_PLACEHOLDER = re.compile(r"\{\{\$\.(input|output)s\.(parameters|artifacts)\['([^']+)'\]")
_NUMBERS = {TYPES["int"], TYPES["float"]}


def check(obj: Object) -> Iterator[Problem]:
    for path, message, help in _Pipeline(obj.body).faults():
        yield error("pipeline/invalid-ir", obj.at(*path), message, help)


def _missing(path: KeyPath, what: str, name: str, known: Collection[str]) -> Iterator[Fault]:
    if name not in known:
        yield path, f"there is no {what} {shown(name)}", suggest(name, known, "add it")


class _Pipeline:
    def __init__(self, body: Json) -> None:
        self.body = body
        self.components = mapping(body, *_COMPONENTS)
        self.executors = mapping(body, *ir.EXECUTORS)

    def faults(self) -> Iterator[Fault]:
        spec = mapping(self.body, *ir.SPEC)
        if spec.get("schemaVersion") != ir.SCHEMA_VERSION:
            yield (*ir.SPEC, "schemaVersion"), "KFP runs only one schemaVersion", f"write {ir.SCHEMA_VERSION}"
        if not ir.PIPELINE_NAME.fullmatch(name := text(spec, "pipelineInfo", "name")):
            message = f"KFP refuses {shown(name)} as a pipeline's name"
            yield (*ir.SPEC, "pipelineInfo", "name"), message, "use lower-case letters, digits and -"
        yield from self._component(mapping(spec, "root"), (*ir.SPEC, "root"))
        for name in self.components:
            yield from self._component(mapping(self.components, name), (*_COMPONENTS, name))
        for label in mapping(self.body, *ir.CONFIGS):
            yield from _missing((*ir.CONFIGS, label), "executor", label, self.executors)
        nested = {
            name: [text(task, "componentRef", "name") for task in mapping(component, "dag", "tasks").values()]
            for name, component in self.components.items()
        }
        if cycle := find_cycle(nested):
            yield (*_COMPONENTS, cycle[0]), f"a component runs itself: {' runs '.join(cycle)}", "remove one task"

    def _component(self, component: Json, path: KeyPath) -> Iterator[Fault]:
        for name, definition in mapping(component, "inputDefinitions", "parameters").items():
            where = (*path, "inputDefinitions", "parameters", name, "defaultValue")
            yield from _typed(dig(definition, "defaultValue"), definition, where, name)
        if tasks := mapping(component, "dag", "tasks"):
            yield from self._dag(component, tasks, (*path, "dag"))
        elif (label := text(component, "executorLabel")) and path[-2:] != ("pipelineSpec", "root"):
            yield from _missing((*path, "executorLabel"), "executor", label, self.executors)
            if label in self.executors:
                yield from self._executor(component, (*ir.EXECUTORS, label))
        else:
            yield path, f"{path[-1]} has nothing to run", "give it a dag with tasks, or a component an executorLabel"

    def _executor(self, component: Json, path: KeyPath) -> Iterator[Fault]:
        container = mapping(self.body, *path, "container")
        if not text(container, "image") and not dig(self.body, *path, "importer"):
            yield (*path, "container"), f"{path[-1]} has no container with an image", "add one"
        elif container and not (container.get("command") or container.get("args") or _is_stub(container)):
            yield (*path, "container"), "KFP never runs an image's entrypoint, and this has no command", "add one"
        for key in ("command", "args"):
            for index, word in enumerate(sequence(container, key)):
                for side, group, name in _PLACEHOLDER.findall(str(word)):
                    known = mapping(component, f"{side}Definitions", group)
                    if not name.startswith("pipelinechannel--"):  # the SDK passes these without declaring them
                        yield from _missing((*path, "container", key, index), f"{side} {group[:-1]}", name, known)

    def _dag(self, component: Json, tasks: Json, path: KeyPath) -> Iterator[Fault]:
        waits: dict[str, list[str]] = {}
        for name in tasks:
            task, at = mapping(tasks, name), (*path, "tasks", name)
            if not TASK_NAME.fullmatch(name):
                yield at, f"Argo refuses {shown(name)} as a task's name", "use letters, digits and -, a letter first"
            if not text(task, "taskInfo", "name") or not text(task, "componentRef", "name"):
                others = () if task.get("componentRef") else (other for other in tasks if other != name)
                help = suggest(name, others, "give it both")
                yield at, f"the task {name} needs taskInfo.name and componentRef.name", help
                continue
            yield from _missing((*at, "componentRef"), "component", text(task, "componentRef", "name"), self.components)
            waits[name] = list(map(str, sequence(task, "dependentTasks")))
            for index, other in enumerate(waits[name]):
                yield from _missing((*at, "dependentTasks", index), "task", other, tasks)
            for group, word in _GROUPS.items():
                yield from self._inputs(component, tasks, name, group, at)
                sources = mapping(task, "inputs", group).values()
                waits[name] += (text(source, f"taskOutput{word}", "producerTask") for source in sources)
            if condition := text(task, "triggerPolicy", "condition"):
                yield from _condition(condition, (*at, "triggerPolicy", "condition"))
        if cycle := find_cycle(waits):
            message = f"these tasks form a cycle: {' waits for '.join(cycle)}"
            yield (*path, "tasks", cycle[0], "dependentTasks"), message, "remove one of the waits"
        for group, word in _GROUPS.items():
            for key, output in mapping(component, "dag", "outputs", group).items():
                several = (
                    *entries(output, "artifactSelectors"),
                    *entries(output, "valueFromOneof", "parameterSelectors"),
                )
                for each in filter(None, [mapping(output, "valueFromParameter"), *(each for _, each in several)]):
                    producer, name = text(each, "producerSubtask"), text(each, f"output{word}Key")
                    yield from self._output(tasks, producer, group, name, (*path, "outputs", group, key))

    def _inputs(self, parent: Json, tasks: Json, name: str, group: str, path: KeyPath) -> Iterator[Fault]:
        task, word = mapping(tasks, name), _GROUPS[group]
        given, wanted = mapping(task, "inputs", group), self._definitions(task, "input", group)
        for key, source in given.items():
            at = (*path, "inputs", group, key)
            if outer := text(source, f"componentInput{word}"):
                yield from _missing(at, f"input {group[:-1]}", outer, mapping(parent, "inputDefinitions", group))
            elif output := mapping(source, f"taskOutput{word}"):
                yield from self._output(
                    tasks, text(output, "producerTask"), group, text(output, f"output{word}Key"), at
                )
            elif (constant := dig(source, "runtimeValue", "constant")) is not None:
                yield from _typed(constant, wanted.get(key), at, key)
            elif not (dig(source, "runtimeValue") or dig(source, "taskFinalStatus")):
                yield at, f"the input {key} has no source", "give it one, or remove it"
        for key, definition in wanted.items():
            is_filled = key in given or key == text(task, f"{group[:-1]}Iterator", "itemInput")
            is_optional = dig(definition, "isOptional") or dig(definition, "defaultValue") is not None
            if not (is_filled or is_optional or text(definition, "parameterType").startswith("TASK_")):
                yield (*path, "inputs", group, key), f"the task {name} does not give the input {key}", "give it"

    def _definitions(self, task: Json, side: str, group: str) -> Json:
        return mapping(self.components, text(task, "componentRef", "name"), f"{side}Definitions", group)

    def _output(self, tasks: Json, producer: str, group: str, key: str, path: KeyPath) -> Iterator[Fault]:
        yield from _missing(path, "task", producer, tasks)
        if producer in tasks:
            known = self._definitions(mapping(tasks, producer), "output", group)
            yield from _missing(path, f"output {group[:-1]} of {producer} named", key, known)


def _is_stub(container: Json) -> bool:
    """KFP's driver does the work of these images itself."""
    return text(container, "image").startswith("argostub/")


def _typed(value: object, definition: object, path: KeyPath, name: str) -> Iterator[Fault]:
    """To KFP's driver any value can be text, and there is one kind of number."""
    wanted = text(definition, "parameterType")
    if value is None or wanted == "STRING" or wanted not in TYPES.values():
        return
    if (given := parameter_type(value)) != wanted and not {given, wanted} <= _NUMBERS:
        yield path, f"{name} has the type {wanted}, and is given {shown(value)}", "change the value or the type"


def _condition(condition: str, path: KeyPath) -> Iterator[Fault]:
    try:
        from kgen.engine.schemas.cel_library import ENVIRONMENT
    except ImportError:
        return
    try:
        ENVIRONMENT.compile(condition, disable_check=True)
    except RuntimeError:
        yield (
            path,
            f"{shown(condition)} is not an expression of CEL",
            "write one such as inputs.parameter_values['a'] > 1",
        )
