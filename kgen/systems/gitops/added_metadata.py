"""Labels and annotations that Argo CD or Flux adds to what it applies, and that a user could also set."""

from __future__ import annotations

from kgen.cluster import Cluster, Refused
from kgen.core.objects import Json, Object, entries, mapping, text

ARGOCD = "argocd-controller"
KUSTOMIZATION = ("kustomize.toolkit.fluxcd.io", "Kustomization")
_INSTANCE = "app.kubernetes.io/instance"
TRACKING = "argocd.argoproj.io/tracking-id"
_LABEL_LENGTH = 63


class AddedMetadata:
    def __init__(self, cluster: Cluster, notes: list[str]) -> None:
        self._cluster, self._notes = cluster, notes
        self._found: dict[tuple[str, str], Json] = {}

    def on(self, obj: Object, live: Json) -> Object:
        """The object as it would be sent by the controller that synced `live`."""
        added = mapping(self.kustomization(live), "spec", "commonMetadata") or _instance_label(obj.body, live)
        parts = {part: mapping(obj.body, "metadata", part) | mapping(added, part) for part in added}
        if not parts:
            return obj
        return Object(obj.body | {"metadata": obj.body["metadata"] | parts}, obj.origins, shared=obj.shared)

    def kustomization(self, live: Json) -> Json:
        """The Flux Kustomization that the object's labels name."""
        name, namespace = (text(live, "metadata", "labels", f"{KUSTOMIZATION[0]}/{x}") for x in ("name", "namespace"))
        if not (name and namespace and (resource := self._cluster.resource(*KUSTOMIZATION))):
            return {}
        if (name, namespace) not in self._found:
            try:
                found = self._cluster.get(resource, name, namespace)
            except Refused as refused:
                if refused.status != 403:
                    raise
                found = None
                self._notes.append(f"Flux's commonMetadata shows as removed, as the account may not get {resource}")
            self._found[name, namespace] = found or {}
        return self._found[name, namespace]


def deletes_its_objects(spec: Json) -> bool:
    """Whether they go when a Flux Kustomization is deleted."""
    policy = text(spec, "deletionPolicy") or "MirrorPrune"
    return bool(spec.get("prune")) if policy == "MirrorPrune" else policy != "Orphan"


def _instance_label(wanted: Json, live: Json) -> Json:
    """Argo CD tracks an object by this label, by an annotation that starts with the same name, or by both."""
    label = text(live, "metadata", "labels", _INSTANCE)
    if not label or not any(each.get("manager") == ARGOCD for _, each in entries(live, "metadata", "managedFields")):
        return {}
    application = text(live, "metadata", "annotations", TRACKING).partition(":")[0]
    by_both = application[:_LABEL_LENGTH].rstrip("-_.") == label and not text(wanted, "metadata", "labels", _INSTANCE)
    return {"labels": {_INSTANCE: label}} if by_both or not application else {}
