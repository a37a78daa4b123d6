"""KServe's kinds."""

from __future__ import annotations

from kgen.core.kinds import ANY, Kind, Wave
from kgen.core.objects import Json, compact, mapping, sequence, text
from kgen.systems.kserve.pods.components import (
    COMPONENTS,
    GROUP,
    IMPLEMENTATIONS,
    MAIN_CONTAINER,
    MODE_ANNOTATION,
    OLD_SHAPES,
    default_protocol,
)
from kgen.systems.kserve.pods.services import service_workloads

_MODES = {"Serverless": "Knative", "RawDeployment": "Standard"}


def _service(body: Json, api_version: str) -> Json:
    if spec := mapping(body, "spec"):
        body = body | {"spec": spec | {key: _component(key, spec[key]) for key in COMPONENTS if mapping(spec, key)}}
    if mode := _MODES.get(text(body, "metadata", "annotations", MODE_ANNOTATION)):
        annotations = body["metadata"]["annotations"] | {MODE_ANNOTATION: mode}
        body = body | {"metadata": body["metadata"] | {"annotations": annotations}}
    return body


def _component(name: str, fields: Json) -> Json:
    """As KServe's webhook stores it, which also renames the main container."""
    for shape in OLD_SHAPES.keys() & fields.keys():
        if isinstance(fields[shape], dict) and not fields.get("model"):
            protocol = compact({"protocolVersion": default_protocol(shape, OLD_SHAPES[shape]) or None})
            model = {"modelFormat": {"name": OLD_SHAPES[shape]}} | protocol | fields[shape]
            return {key: value for key, value in fields.items() if key != shape} | {"model": model}
    if default := default_protocol("model", text(fields, "model", "modelFormat", "name")):
        return fields | {"model": {"protocolVersion": default} | fields["model"]}
    first = mapping(fields, "containers", 0)
    renamed = name != "predictor" or not first.get("name") or len(sequence(fields, "containers")) == 1
    if first and renamed and not any(key in fields for key in IMPLEMENTATIONS):
        return fields | {"containers": [first | {"name": MAIN_CONTAINER}, *fields["containers"][1:]]}
    return fields


KINDS = {
    **{
        (GROUP, kind): Kind(is_setting=True)
        for kind in (ANY, "ServingRuntime", "ClusterServingRuntime", "ClusterStorageContainer")
    },
    (GROUP, "InferenceService"): Kind(
        service_workloads,
        Wave.SERVICES,
        defaults={"model": {"name": ""}, "art": {"name": ""}},
        canonical=_service,
        aliases={"model": tuple(OLD_SHAPES)},
    ),
    **{(GROUP, kind): Kind(wave=Wave.SERVICES) for kind in ("InferenceGraph", "TrainedModel")},
}
