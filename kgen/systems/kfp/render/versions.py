"""A pipeline as Pipeline and PipelineVersion objects."""

from __future__ import annotations

import json

from kgen.core.findings import KeyPath
from kgen.core.objects import Object, compact, mapping, text
from kgen.core.waves import Wave
from kgen.engine.render.context import Context
from kgen.systems.kfp import GROUP, ir
from kgen.systems.kfp.graph import Graph
from kgen.systems.kfp.ir import writer
from kgen.systems.kfp.kinds import MUTABLE
from kgen.systems.kfp.model import Pipeline

_API_VERSION = f"{GROUP}/v2beta1"


def version_object(ctx: Context, pipeline: Pipeline, at: KeyPath, graph: Graph) -> Object:
    """The entry's main object, patched, and so the source of the files too. It has yet to be named."""
    documents = {"pipelineSpec": writer.spec(graph), "platformSpec": writer.platform(graph)}
    fields = {"spec": compact({"pipelineName": graph.name, "description": graph.description} | documents)}
    origins = writer.origins(graph) | {
        ("spec",): at,
        (*ir.SPEC, "pipelineInfo"): at,
        (*ir.KUBERNETES, "pipelineConfig"): (*at, "keepPods"),
    }
    namespace = pipeline.namespace or ctx.config.namespace
    return ctx.make(
        _API_VERSION, "PipelineVersion", pipeline, at, fields, origins, name=graph.name, namespace=namespace
    )


def stored(ctx: Context, pipeline: Pipeline, at: KeyPath, name: str, version: Object) -> list[Object]:
    """The Pipeline, and its version under a name that changes with all that KFP's webhook refuses to change.

    Every version stays in the cluster, and KFP runs the one that was created last, so a revert needs a new name too.
    """
    spec = mapping(version.body, "spec")
    frozen = json.dumps({key: value for key, value in spec.items() if key not in MUTABLE}, sort_keys=True)
    named = ctx.succession(Wave.PIPELINE_VERSIONS).name(version.namespace, version.name, frozen)
    version.body = version.body | {
        "metadata": version.body["metadata"] | {"name": named},
        "spec": {"displayName": named} | spec,
    }
    fields = {"spec": compact({"displayName": name, "description": pipeline.description})}
    unpatched = pipeline.model_copy(update={"patch": ()})
    owner = text(spec, "pipelineName") or name
    return [ctx.make(_API_VERSION, "Pipeline", unpatched, at, fields, name=owner, namespace=version.namespace), version]
