"""An input's own Knative flags."""

from __future__ import annotations

from kgen.core.objects import Json, Object, compact, dig, mapping, text
from kgen.core.state import DesiredState
from kgen.core.waves import sets_flags
from kgen.engine.importing.draft import Draft, only, texts
from kgen.model.cluster import KUBECTL_IMAGE
from kgen.model.validate import defaults
from kgen.systems.knative import NEWEST
from kgen.systems.knative.flags import FLAGS_AT, needs
from kgen.systems.knative.render.job import flags_set_by
from kgen.systems.kserve.pods.components import ComponentPod

_NAMESPACE = "knative-serving"


def holds_flags(obj: Object) -> bool:
    is_config_map = (obj.group, obj.kind, obj.name) == ("", "ConfigMap", "config-features")
    return is_config_map or (obj.group, obj.kind) == ("operator.knative.dev", "KnativeServing")


def flags_of(obj: Object) -> dict[str, str]:
    return {key: value for key, value in texts(obj.body, *FLAGS_AT[obj.kind]).items() if key != "_example"}


def without_flags_job(objects: list[Object]) -> tuple[list[Object], Json]:
    """kgen's own Job gives way to the flags that it sets, as it is rendered again. Also returns its settings."""
    jobs = [(obj, body) for obj in objects if (body := flags_set_by(obj))]
    if len(jobs) != 1 or any(map(holds_flags, objects)):
        return objects, {}
    [(job, body)] = jobs
    pod = mapping(job.body, "spec", "template", "spec")
    image = text(pod, "containers", 0, "image")
    settings = {
        "image": None if image == KUBECTL_IMAGE else image,
        "pullSecret": dig(pod, "imagePullSecrets", 0, "name"),
    }
    others = [obj for obj in objects if not sets_flags(obj.identity)]
    return [*others, Object(body, job.origins, source=job.source, shared=True)], compact(settings)


def draft_knative(draft: Draft, job: Json) -> None:
    """An object with nothing but flags becomes `features`. One with more is carried whole, and kgen keeps off it."""
    holder = next(filter(holds_flags, draft.objects), None)
    if holder is None:
        return
    flags = flags_of(holder)
    mode = mapping(draft.data, "cluster", "kserve").get("mode", "knative")
    pods = [
        pod
        for pod in DesiredState(draft.objects, defaults({"kserve": {"mode": mode}})).pods
        if isinstance(pod, ComponentPod) and pod.mode == "knative"
    ]
    settings: Json = {"namespace": holder.namespace} if holder.namespace not in ("", _NAMESPACE) else {}
    if not has_only_flags(holder) or not (flags or pods):
        settings["install"] = "external"
    elif holder.kind == "KnativeServing":
        settings["install"] = "operator"
    if holder.shared and settings.get("install") != "external":  # kgen wrote it, and will derive these again
        version = NEWEST
        derived = {flag.key for pod in pods for flag, _ in needs(pod) if not flag.is_on(None, version)}
        flags = {key: value for key, value in flags.items() if key not in derived or value != "enabled"}
    draft.section("cluster")["knative"] = compact(settings | {"job": job, "features": flags})


def has_only_flags(obj: Object) -> bool:
    *path, last = FLAGS_AT[obj.kind]
    name = "config-features" if obj.kind == "ConfigMap" else "knative-serving"
    if obj.body["metadata"] != {"name": name, "namespace": obj.namespace} or obj.api_version.endswith("alpha1"):
        return False
    fields = {key: value for key, value in obj.body.items() if key not in ("apiVersion", "kind", "metadata")}
    for key in path:
        if not only(fields, [key]):
            return False
        fields = mapping(fields, key)
    return fields == {last: flags_of(obj)}
