"""Older spellings as their upstream converts them, and the releases that an input's spellings point to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kgen.core.findings import Problem, note
from kgen.core.objects import Json, Object, mapping, sequence, text
from kgen.core.words import counted
from kgen.engine.importing.cleaning import where
from kgen.systems.kserve.pods.components import (
    IMPLEMENTATIONS,
    MODE_ANNOTATION,
    MODES,
    OLD_SHAPES,
    default_protocol,
    is_service,
)
from kgen.systems.kserve.render.services import MODE_NAMES

KUEUE = "kueue.x-k8s.io"
_OLD, _NEW = f"{KUEUE}/v1beta1", f"{KUEUE}/v1beta2"


def to_model_shape(service: Object) -> None:
    """`sklearn: {...}` and its kin become `model`, as in KServe's webhook."""
    predictor = mapping(service.body, "spec", "predictor")
    shapes = [key for key in IMPLEMENTATIONS if key in predictor]
    if len(shapes) != 1 or (shape := shapes[0]) not in OLD_SHAPES or not isinstance(predictor[shape], dict):
        return
    if predictor[shape].keys().isdisjoint(("modelFormat", "runtime")):
        model = predictor["model"] = {"modelFormat": {"name": OLD_SHAPES[shape]}, **predictor.pop(shape)}
        protocol = default_protocol(shape, OLD_SHAPES[shape])
        if protocol != default_protocol("model", OLD_SHAPES[shape]):  # only the old shape would get it
            model.setdefault("protocolVersion", protocol)
        written = (*service.origins[()], "spec", "predictor", shape)
        service.origins = service.origins | {("spec", "predictor", "model"): written}


def kueue_settings(objects: Sequence[Object], configuration: str, problems: list[Problem]) -> Json:
    """`cluster.kueue`. A cluster that takes v1beta2 stores every object so, and a mixed input is converted to it."""
    old = [obj for obj in objects if obj.api_version == _OLD]
    if not old:
        return {}
    if not any(obj.api_version == _NEW for obj in objects) and f"config.{_NEW}" not in configuration:
        return {"version": "0.14"}
    message = f"the input mixes v1beta1 and v1beta2, so {counted(len(old), 'object')} will be rendered as v1beta2"
    help = "nothing: Kueue converts them in the same way"
    problems.append(note("import/converted", where(old[0], "apiVersion"), message, help))
    for obj in old:
        _to_v1beta2(obj.body, mapping(obj.body, "spec"))
    return {}


def _to_v1beta2(body: Json, spec: Json) -> None:
    body["apiVersion"] = _NEW
    if body["kind"] == "ClusterQueue":
        if "cohort" in spec and "cohortName" not in spec:
            spec["cohortName"] = spec.pop("cohort")
        if sequence(spec, "admissionChecks") and "admissionChecksStrategy" not in spec:
            spec["admissionChecksStrategy"] = {"admissionChecks": [{"name": each} for each in spec["admissionChecks"]]}
            del spec["admissionChecks"]
        elif spec.get("admissionChecks") == []:
            del spec["admissionChecks"]
        fungibility = mapping(spec, "flavorFungibility")
        fungibility |= {key: "MayStopSearch" for key, value in fungibility.items() if value in ("Borrow", "Preempt")}
    elif body["kind"] == "AdmissionCheck":
        spec.pop("retryDelayMinutes", None)  # it has no effect, and v1beta2 has no such field
    elif body["kind"] == "MultiKueueCluster" and "clusterSource" not in spec:
        spec["clusterSource"] = {key: spec.pop(key) for key in ("kubeConfig", "clusterProfileRef") if key in spec}


def kserve_settings(objects: Sequence[Object], default_mode: str | None) -> Json:
    """`cluster.kserve`. `default_mode` is the installation's, where that is known."""
    written = Counter(text(obj.body, "metadata", "annotations", MODE_ANNOTATION) for obj in filter(is_service, objects))
    old, new = (sum(written[name] for name in MODE_NAMES[release].values()) for release in sorted(MODE_NAMES)[:2])
    settings: Json = {"version": "0.15"} if old > new else {}
    if written[""]:
        mode = default_mode or "knative"
    else:
        mode = next((MODES[name] for name, _ in written.most_common() if name in MODES), "knative")
    return settings | ({"mode": mode} if mode != "knative" else {}) | ({"annotateMode": False} if written[""] else {})
