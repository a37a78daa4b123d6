"""KFP's intermediate representation: a pipeline's spec and its platform document."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from kgen.model.pipelines import Step
from kgen.objects import Json, compact, mapping, text
from kgen.rendering.pipelines.steps import Body
from kgen.rendering.pipelines.text import stand_in
from kgen.rendering.pipelines.wiring import FILE, Wire, parameter_type

_SCHEMA_VERSION = "2.1.0"


def component(label: str, body: Body) -> Json:
    return compact(
        {"executorLabel": f"exec-{label}", "inputDefinitions": body.inputs, "outputDefinitions": body.outputs}
    )


def executor(image: str, body: Body, env: dict[str, str], resources: Json) -> Json:
    variables = [{"name": name, "value": value} for name, value in env.items()]
    fields = {"image": image, "resources": resources, "env": variables, "command": body.command, "args": body.args}
    return {"container": compact(fields)}


def task(name: str, label: str, step: Step, wires: Mapping[str, Wire], waits: Iterable[str]) -> Json:
    inputs = {
        "artifacts": {key: wire.spec for key, wire in wires.items() if wire.kind == FILE},
        "parameters": {key: wire.spec for key, wire in wires.items() if wire.kind != FILE},
    }
    return compact(
        {
            "taskInfo": {"name": name},
            "componentRef": {"name": f"comp-{label}"},
            "dependentTasks": sorted(waits),  # the backend infers those that data gives; the local runner does not
            "inputs": compact(inputs),
            "cachingOptions": {"enableCache": step.cache},
            "retryPolicy": {"maxRetryCount": step.retries} if step.retries else None,
        }
    )


def root(params: Json, tasks: Json) -> Json:
    defaults = {name: stand_in(value) for name, value in params.items()}
    parameters = {
        name: {"parameterType": parameter_type(value), "defaultValue": value, "isOptional": True}
        for name, value in defaults.items()
    }
    return compact({"inputDefinitions": compact({"parameters": parameters}), "dag": {"tasks": tasks}})


def pipeline_spec(name: str, description: str | None, root: Json, components: Json, executors: Json) -> Json:
    return {
        "schemaVersion": _SCHEMA_VERSION,
        "pipelineInfo": compact({"name": name, "description": description}),
        "root": root,
        "components": components,
        "deploymentSpec": {"executors": executors},
    }


def platform_spec(configs: Json, pipeline_config: Json) -> Json:
    kubernetes = compact(
        {"pipelineConfig": pipeline_config, "deploymentSpec": compact({"executors": compact(configs)})}
    )
    return {"platforms": {"kubernetes": kubernetes}} if kubernetes else {}


def executor_of(spec: Json, name: str) -> tuple[Json, str]:
    """A task's component and that one's executor's label. A patch may have left neither."""
    found = mapping(spec, "components", text(spec, "root", "dag", "tasks", name, "componentRef", "name"))
    return found, text(found, "executorLabel")


def component_spec(name: str, definition: Json, container: Json) -> Json:
    """One step alone, as the SDK compiles a component: a pipeline that passes its inputs and outputs through."""
    inputs, outputs = mapping(definition, "inputDefinitions"), mapping(definition, "outputDefinitions")
    passed = {
        "artifacts": {key: {"componentInputArtifact": key} for key in mapping(inputs, "artifacts")},
        "parameters": {key: {"componentInputParameter": key} for key in mapping(inputs, "parameters")},
    }
    producer = {"producerSubtask": name}
    given = {
        "artifacts": {
            key: {"artifactSelectors": [producer | {"outputArtifactKey": key}]} for key in mapping(outputs, "artifacts")
        },
        "parameters": {
            key: {"valueFromParameter": producer | {"outputParameterKey": key}}
            for key in mapping(outputs, "parameters")
        },
    }
    only = compact({"taskInfo": {"name": name}, "componentRef": {"name": f"comp-{name}"}, "inputs": compact(passed)})
    dag = compact({"tasks": {name: only}, "outputs": compact(given)})
    return pipeline_spec(
        name,
        None,
        compact({"inputDefinitions": inputs, "outputDefinitions": outputs, "dag": dag}),
        {f"comp-{name}": definition | {"executorLabel": f"exec-{name}"}},
        {f"exec-{name}": {"container": container}},
    )
