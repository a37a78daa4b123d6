"""KFP's intermediate representation: a pipeline's spec and its platform document."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from hashlib import sha256

from kgen.core.findings import KeyPath
from kgen.core.objects import Json, compact, mapping, text
from kgen.systems.kfp.model import Step
from kgen.systems.kfp.render.steps import Body
from kgen.systems.kfp.render.text import stand_in
from kgen.systems.kfp.render.wiring import FILE, Wire, constant, parameter_type, task_name

SCHEMA_VERSION = "2.1.0"
PIPELINE_NAME = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,126}[a-z0-9])?")
# Paths in a PipelineVersion.
SPEC: KeyPath = ("spec", "pipelineSpec")
TASKS: KeyPath = (*SPEC, "root", "dag", "tasks")
EXECUTORS: KeyPath = (*SPEC, "deploymentSpec", "executors")
PLATFORM: KeyPath = ("spec", "platformSpec")
KUBERNETES: KeyPath = (*PLATFORM, "platforms", "kubernetes")
CONFIGS: KeyPath = (*KUBERNETES, "deploymentSpec", "executors")
# Argo retries only for this long after the first try began. Where it is left out, KFP passes 0, and nothing is retried.
_RETRY_WINDOW = f"{365 * 24 * 3600}s"
_SETTINGS = "kgen_settings"  # pod/run.py knows this name


def keyed_by_settings(step: Step, body: Body, wires: dict[str, Wire]) -> tuple[Body, dict[str, Wire]]:
    """KFP's cache key has a task's inputs, but not its variables or mounts. So their digest becomes an input."""
    if not (step.cache and (body.env or step.secrets or step.volumes)):
        return body, wires
    mounts = {v.mount_path: (v.pvc, v.secret, v.config_map, v.sub_path) for v in step.volumes.values()}
    settings = [body.env, {name: (secret.name, secret.key) for name, secret in step.secrets.items()}, mounts]
    digest = sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
    definition = {_SETTINGS: {"parameterType": "STRING", "defaultValue": digest, "isOptional": True}}
    inputs = body.inputs | {"parameters": mapping(body.inputs, "parameters") | definition}
    return body._replace(inputs=inputs), wires | {_SETTINGS: constant(digest)}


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
    retries = {"maxRetryCount": step.retries, "backoffMaxDuration": _RETRY_WINDOW}
    return compact(
        {
            "taskInfo": {"name": task_name(name)},
            "componentRef": {"name": f"comp-{label}"},
            # The backend infers those that data gives; the local runner does not.
            "dependentTasks": sorted(map(task_name, waits)),
            "inputs": compact(inputs),
            "cachingOptions": {"enableCache": step.cache},
            "retryPolicy": retries if step.retries else None,
        }
    )


def root(params: Json, unset: Mapping[str, str], tasks: Json) -> Json:
    """`unset` has the types of the params that get no default."""
    defaults = {name: stand_in(value) for name, value in params.items()}
    parameters = {
        name: {"parameterType": parameter_type(value), "defaultValue": value, "isOptional": True}
        for name, value in defaults.items()
    }
    parameters |= {name: {"parameterType": kind, "isOptional": True} for name, kind in unset.items()}
    return compact({"inputDefinitions": compact({"parameters": parameters}), "dag": {"tasks": tasks}})


def pipeline_spec(name: str, description: str | None, root: Json, components: Json, executors: Json) -> Json:
    return {
        "schemaVersion": SCHEMA_VERSION,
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
    """A step's component and that one's executor's label. A patch may have left neither."""
    task = mapping(spec, "root", "dag", "tasks", task_name(name))
    found = mapping(spec, "components", text(task, "componentRef", "name"))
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
