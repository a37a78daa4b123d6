"""An input's own Knative flags."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kgen.core.objects import Json, Object, compact, dig, mapping, text
from kgen.core.state import DesiredState
from kgen.core.waves import sets_flags
from kgen.engine.importing.draft import Draft, only, texts
from kgen.engine.importing.importer import Importer, config_map
from kgen.engine.render.context import Stage
from kgen.model.validate import defaults
from kgen.systems.knative import NEWEST, OPERATOR
from kgen.systems.knative.flags import FLAGS_AT, needs
from kgen.systems.knative.model import KUBECTL_IMAGE
from kgen.systems.knative.render.job import flags_set_by
from kgen.systems.knative.revisions import Revision

if TYPE_CHECKING:
    from kgen.cluster import Cluster

_NAMESPACE = "knative-serving"


class KnativeImporter(Importer):
    stage = Stage.SETTINGS
    job: Json | None = None  # the settings of kgen's own Job

    def read_cluster(self, cluster: Cluster) -> None:
        if any(obj.kind == "InferenceService" for obj in self.found.objects):
            flags = self.found.if_allowed(lambda: _live_flags(cluster), "Knative's flags were not imported")
            self.found.objects += flags or []

    def prepare(self, objects: list[Object]) -> list[Object]:
        """kgen's own Job gives way to the flags that it sets, as it is rendered again."""
        jobs = [(obj, body) for obj in objects if (body := flags_set_by(obj))]
        if len(jobs) != 1 or any(map(holds_flags, objects)):
            return objects
        [(job, body)] = jobs
        pod = mapping(job.body, "spec", "template", "spec")
        image = text(pod, "containers", 0, "image")
        self.job = {
            "image": None if image == KUBECTL_IMAGE else image,
            "pullSecret": dig(pod, "imagePullSecrets", 0, "name"),
        }
        others = [obj for obj in objects if not sets_flags(obj.identity)]
        return [*others, Object(body, job.origins, source=job.source, shared=True)]

    def draft(self, draft: Draft) -> None:
        """An object with only flags becomes `features`. One with more is carried whole, and kgen keeps off it."""
        holder = next(filter(holds_flags, draft.objects), None)
        if holder is None:
            return
        flags = flags_of(holder)
        mode = mapping(draft.data, "cluster", "kserve").get("mode", "knative")
        state = DesiredState(draft.objects, defaults({"kserve": {"mode": mode}}))
        pods = [pod for pod in state.pods if isinstance(pod, Revision)]
        settings: Json = {"namespace": holder.namespace} if holder.namespace not in ("", _NAMESPACE) else {}
        if not has_only_flags(holder) or not (flags or pods):
            settings["install"] = "external"
        elif holder.kind == "KnativeServing":
            settings["install"] = "operator"
        if settings.get("install") != "external":
            draft.given.add(holder.identity)
        if holder.shared and settings.get("install") != "external":  # kgen wrote it, and will derive these again
            derived = {flag.key for pod in pods for flag, _ in needs(pod) if not flag.is_on(None, NEWEST)}
            flags = {key: value for key, value in flags.items() if key not in derived or value != "enabled"}
        draft.section("cluster")["knative"] = compact(settings | {"job": compact(self.job or {}), "features": flags})


IMPORTER = KnativeImporter


def _live_flags(cluster: Cluster) -> list[Object]:
    """The flags that are set, in a partial object as kgen renders it: the rest is the installation's."""
    operator = cluster.resource(OPERATOR, "KnativeServing")
    installed = next(iter(cluster.list(operator)), None) if operator else None
    body = installed or config_map(cluster, _NAMESPACE, "config-features")
    if not body:
        return []
    flags = flags_of(Object(body, {(): ()}))
    metadata = {key: body["metadata"][key] for key in ("name", "namespace")}
    fields = {"spec": {"config": {"features": flags}}} if installed else {"data": flags}
    partial = {"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": metadata, **fields}
    return [Object(partial, {(): ()})] if flags or installed else []


def holds_flags(obj: Object) -> bool:
    is_config_map = (obj.group, obj.kind, obj.name) == ("", "ConfigMap", "config-features")
    return is_config_map or (obj.group, obj.kind) == (OPERATOR, "KnativeServing")


def flags_of(obj: Object) -> dict[str, str]:
    return {key: value for key, value in texts(obj.body, *FLAGS_AT[obj.kind]).items() if key != "_example"}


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
