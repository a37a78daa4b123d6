"""An input's own Knative flags."""

from __future__ import annotations

from kgen.adopt.draft import Draft, only, texts
from kgen.objects import Json, Object, compact, mapping
from kgen.pods.collect import pods_of
from kgen.pods.knative import FLAGS_AT, needs
from kgen.pods.kserve import ComponentPod
from kgen.versions import SYSTEMS

_NAMESPACE = "knative-serving"


def holds_flags(obj: Object) -> bool:
    is_config_map = (obj.group, obj.kind, obj.name) == ("", "ConfigMap", "config-features")
    return is_config_map or (obj.group, obj.kind) == ("operator.knative.dev", "KnativeServing")


def flags_of(obj: Object) -> dict[str, str]:
    return {key: value for key, value in texts(obj.body, *FLAGS_AT[obj.kind]).items() if key != "_example"}


def draft_knative(draft: Draft) -> None:
    """An object with nothing but flags becomes `features`. One with more is carried whole, and kgen keeps off it."""
    holder = next(filter(holds_flags, draft.objects), None)
    if holder is None:
        return
    flags = flags_of(holder)
    mode = mapping(draft.data, "cluster", "kserve").get("mode", "knative")
    pods = [pod for pod in pods_of(draft.objects, mode) if isinstance(pod, ComponentPod) and pod.mode == "knative"]
    settings: Json = {"namespace": holder.namespace} if holder.namespace not in ("", _NAMESPACE) else {}
    if not has_only_flags(holder) or not (flags or pods):
        settings["install"] = "external"
    elif holder.kind == "KnativeServing":
        settings["install"] = "operator"
    if holder.shared and settings.get("install") != "external":  # kgen wrote it, and will derive these again
        version = SYSTEMS["knative"].newest
        derived = {flag.key for pod in pods for flag, _ in needs(pod) if not flag.is_on(None, version)}
        flags = {key: value for key, value in flags.items() if key not in derived or value != "enabled"}
    draft.section("cluster")["knative"] = compact(settings | {"features": flags})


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
