"""Kueue's objects as entries of kgen.yaml."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from kgen.core.findings import Problem, note
from kgen.core.objects import Json, Object, mapping, text
from kgen.core.systems import kind_of
from kgen.core.words import counted
from kgen.engine.importing.cleaning import where
from kgen.engine.importing.draft import Draft
from kgen.engine.importing.importer import Importer, config_map
from kgen.engine.render.context import Stage
from kgen.output.emit import emit
from kgen.systems.kueue import GROUP, SYSTEM
from kgen.systems.kueue.importing.externals import refer_from_pods, report_externals
from kgen.systems.kueue.importing.queues import draft_kueue
from kgen.systems.kueue.render import configuration

if TYPE_CHECKING:
    from kgen.cluster import Cluster

_OLD, _NEW = f"{GROUP}/v1beta1", f"{GROUP}/v1beta2"
# Configuration, that is. Workloads and the like are a cluster's state.
_KINDS = (
    *("Topology", "ResourceFlavor", "Cohort", "ClusterQueue", "LocalQueue", "WorkloadPriorityClass"),
    *("AdmissionCheck", "ProvisioningRequestConfig", "MultiKueueConfig", "MultiKueueCluster"),
)


class KueueImporter(Importer):
    stage, title, kinds, finalizers = Stage.QUEUES, SYSTEM.title, {GROUP: _KINDS}, (f"{GROUP}/",)
    installed = ""  # the text of its Configuration

    def read_cluster(self, cluster: Cluster) -> None:
        if cluster.resource(GROUP, "ClusterQueue"):
            read = partial(config_map, cluster, "kueue-system", "kueue-manager-config")
            body = self.found.if_allowed(read, "Kueue's configuration is not known")
            self.installed = text(body, "data", configuration.KEY)

    def takes(self, obj: Object) -> bool:
        if obj.group == configuration.GROUP:
            self.installed = emit([obj.body])
        return obj.group == configuration.GROUP

    @staticmethod
    def clean(copy: Object, original: Object) -> None:
        if (copy.kind, copy.body.get("spec")) == ("ResourceFlavor", {}):
            del copy.body["spec"]

    def draft(self, draft: Draft) -> None:
        draft.data["cluster"]["kueue"] = _settings(draft.objects, self.installed, draft.problems)
        draft_kueue(draft)

    def finish(self, draft: Draft) -> None:
        if not self.found.context:  # in a cluster, what is not there is missing
            refer_from_pods(draft)
        draft.problems += report_externals(draft, is_live=bool(self.found.context))
        if self.installed:  # the checks need it: it says which pods and resources Kueue counts
            draft.data["cluster"]["kueue"]["config"] = "kueue-config.yaml"
            draft.files["kueue-config.yaml"] = self.installed


IMPORTER = KueueImporter


def _settings(objects: Sequence[Object], installed: str, problems: list[Problem]) -> Json:
    """`cluster.kueue`. A cluster that takes v1beta2 stores every object so, and a mixed input is converted to it."""
    old = [obj for obj in objects if obj.api_version == _OLD]
    if not old:
        return {}
    if not any(obj.api_version == _NEW for obj in objects) and f"config.{_NEW}" not in installed:
        return {"version": "0.14"}
    message = f"the input mixes v1beta1 and v1beta2, so {counted(len(old), 'object')} will be rendered as v1beta2"
    help = "nothing: Kueue converts them in the same way"
    problems.append(note("import/converted", where(old[0], "apiVersion"), message, help))
    for obj in old:
        canonical = kind_of(GROUP, obj.kind).canonical
        obj.body = (canonical(obj.body, _NEW) if canonical else obj.body) | {"apiVersion": _NEW}
        spec = mapping(obj.body, "spec")
        if spec.get("admissionChecks") == []:
            del spec["admissionChecks"]
        elif obj.kind == "AdmissionCheck":
            spec.pop("retryDelayMinutes", None)  # it has no effect, and v1beta2 has no such field
        elif obj.kind == "MultiKueueCluster" and "clusterSource" not in spec:
            spec["clusterSource"] = {key: spec.pop(key) for key in ("kubeConfig", "clusterProfileRef") if key in spec}
    return {}
