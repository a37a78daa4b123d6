"""Upstream's several ways to write one thing. Each function returns a new body, and leaves its argument alone."""

from __future__ import annotations

from base64 import b64encode
from typing import Any

from kgen.objects import Json, compact, entries, mapping, sequence, text
from kgen.pods.kserve import COMPONENTS, IMPLEMENTATIONS, MAIN_CONTAINER, MODE_ANNOTATION, OLD_SHAPES, default_protocol

KUEUE = "kueue.x-k8s.io"
# A field, and the names that an older manifest may have applied it under.
ALIASES = {"model": tuple(OLD_SHAPES), "cohortName": ("cohort",), "cohort": ("cohortName",), "data": ("stringData",)}

_MODES = {"Serverless": "Knative", "RawDeployment": "Standard"}
_STOP_SEARCH = {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}  # v1beta2 says MayStopSearch for both


def kind_of(body: Json) -> tuple[str, str]:
    """Its group and its kind."""
    return text(body, "apiVersion").rpartition("/")[0], text(body, "kind")


def respell(body: Json, api_version: str) -> Json:
    """The body as the cluster would give it back, when asked for `api_version`."""
    kind = kind_of(body)
    if kind == ("serving.kserve.io", "InferenceService"):
        return _service(body)
    if kind == (KUEUE, "ClusterQueue") and isinstance(body.get("spec"), dict):
        return body | {"spec": _cluster_queue(body["spec"], old=api_version.endswith("/v1beta1"))}
    if kind == ("kubeflow.org", "Experiment") and sequence(body, "spec", "objective", "metricStrategies"):
        return body | {"spec": body["spec"] | {"objective": _objective(body["spec"]["objective"])}}
    if kind == ("", "LimitRange") and sequence(body, "spec", "limits"):
        return body | {"spec": {"limits": [_limit(each) for _, each in entries(body, "spec", "limits")]}}
    return _secret(body) if kind == ("", "Secret") else body


def _service(body: Json) -> Json:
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


def _cluster_queue(spec: Json, *, old: bool) -> Json:
    theirs, ours = ("cohortName", "cohort") if old else ("cohort", "cohortName")
    spec = {ours if key == theirs else key: value for key, value in spec.items()}
    if checks := sequence(spec, "admissionChecks"):
        del spec["admissionChecks"]
        rules = [rule for _, rule in entries(spec, "admissionChecksStrategy", "admissionChecks")]
        spec["admissionChecksStrategy"] = {"admissionChecks": rules + [{"name": name} for name in checks]}
    if fungibility := mapping(spec, "flavorFungibility"):
        stops = {key: "MayStopSearch" for key, value in _STOP_SEARCH.items() if fungibility.get(key) == value}
        spec["flavorFungibility"] = fungibility | stops
    return spec


def _objective(objective: Json) -> Json:
    """Katib's webhook gives each metric that has no strategy the objective's own direction."""
    default = {"minimize": "min", "maximize": "max"}.get(text(objective, "type"))
    chosen = [each for each in objective["metricStrategies"] if text(each, "value") != default]
    return objective | {"metricStrategies": chosen}


def _limit(limit: Json) -> Json:
    """The server derives a container's defaults from its bounds."""
    if limit.get("type") != "Container":
        return limit
    default = mapping(limit, "max") | mapping(limit, "default")
    request = mapping(limit, "min") | default | mapping(limit, "defaultRequest")
    return limit | compact({"default": default, "defaultRequest": request})


def _secret(body: Json) -> Json:
    """The server folds stringData into data."""
    written = {key: _base64(value) for key, value in mapping(body, "stringData").items()}
    data = {key: "".join(str(value).split()) for key, value in mapping(body, "data").items()} | written
    return {key: value for key, value in body.items() if key != "stringData"} | {"data": data}


def _base64(value: Any) -> str:
    return b64encode(str(value).encode(errors="replace")).decode()
