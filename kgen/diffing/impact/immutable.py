"""Fields that an API server or a webhook will not let change."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from kgen.diffing.changes import Level
from kgen.diffing.compare import Field
from kgen.diffing.pairs import Pair
from kgen.diffing.spellings import KUEUE
from kgen.diffing.versions import EXPERIMENT, VERSION
from kgen.objects import Json, Object, dig, text
from kgen.pods.kserve import GROUP, MODE_ANNOTATION, MODES, mode_of
from kgen.words import listing

_RBAC = "rbac.authorization.k8s.io"


class Frozen(NamedTuple):
    paths: tuple[str, ...]  # each with all below it
    first: str = ""  # what to do before the object is deleted
    when: Callable[[Json], object] = bool  # of the stored object
    but: tuple[str, ...] = ()


_DRAIN = "set stopPolicy: HoldAndDrain on its queues and take it out of their quota, as Kueue keeps it until then"
_FROZEN = {
    (KUEUE, "ResourceFlavor"): Frozen(
        ("spec.topologyName", "spec.nodeLabels", "spec.tolerations"),
        _DRAIN,
        lambda body: dig(body, "spec", "topologyName"),
    ),
    (KUEUE, "Topology"): Frozen(("spec.levels",), "delete the flavors that use it, as Kueue keeps it until then"),
    (KUEUE, "LocalQueue"): Frozen(("spec.clusterQueue",), "let its workloads finish"),
    (KUEUE, "ClusterQueue"): Frozen(("spec.concurrentAdmissionPolicy",), "let its workloads finish"),
    (KUEUE, "AdmissionCheck"): Frozen(("spec.controllerName",), "take it out of the queues that use it"),
    (GROUP, "InferenceService"): Frozen(
        (f"metadata.annotations.{MODE_ANNOTATION}",), "move its traffic, as it will be down"
    ),
    VERSION: Frozen(("spec",), but=("spec.displayName", "spec.tags")),
    EXPERIMENT: Frozen(
        ("spec",), "save its results", but=("spec.maxTrialCount", "spec.parallelTrialCount", "spec.maxFailedTrialCount")
    ),
    ("apps", "Deployment"): Frozen(("spec.selector",)),
    ("apps", "DaemonSet"): Frozen(("spec.selector",)),
    ("apps", "StatefulSet"): Frozen(
        ("spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy")
    ),
    ("batch", "Job"): Frozen(("spec.template", "spec.selector", "spec.completionMode")),
    ("", "Service"): Frozen(("spec.clusterIP",)),
    ("", "PersistentVolumeClaim"): Frozen(
        ("spec",), "save its data", but=("spec.resources", "spec.volumeAttributesClassName")
    ),
    ("", "ConfigMap"): Frozen(("data", "binaryData", "immutable"), when=lambda body: body.get("immutable")),
    ("", "Secret"): Frozen(("type",)),
    (_RBAC, "RoleBinding"): Frozen(("roleRef",)),
    (_RBAC, "ClusterRoleBinding"): Frozen(("roleRef",)),
    ("scheduling.k8s.io", "PriorityClass"): Frozen(("value", "preemptionPolicy")),
    ("storage.k8s.io", "StorageClass"): Frozen(("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode")),
}


def explain_replacement(pair: Pair, default_mode: str) -> None:
    rule = _FROZEN.get(pair.kind)
    if not (rule and pair.before and pair.after):
        return
    if pair.kind == ("", "Secret") and pair.before.get("immutable"):
        rule = Frozen(("type", "data", "immutable"))
    if not rule.when(pair.before) or (pair.kind[0] == GROUP and _keeps_mode(pair.before, pair.after, default_mode)):
        return
    if frozen := [field.path for field in pair.fields if _under(field, rule.paths) and not _under(field, rule.but)]:
        pair.replaced = True
        group, kind, namespace, name = pair.identity
        command = f"kubectl delete {f'{kind.lower()}.{group}'.rstrip('.')} {name}" + (
            f" -n {namespace}" if namespace else ""
        )
        steps = "; ".join(filter(None, (rule.first, f"run `{command}`", "sync again")))
        what = "the mode" if group == GROUP else listing(frozen)
        pair.say(
            Level.BLOCKS, f"{what} is immutable, so the sync fails until the object is replaced. To replace it: {steps}"
        )


def _keeps_mode(before: Json, after: Object, default: str) -> bool:
    """A service that never named its mode has the one in its status, or the cluster's."""
    recorded = MODES.get(text(before, "status", "deploymentMode"), default)
    return mode_of(Object(before, {}), recorded) == mode_of(after, recorded)


def _under(field: Field, paths: tuple[str, ...]) -> bool:
    return any(field.path == path or field.path.startswith((f"{path}.", f"{path}[", f"{path} ")) for path in paths)
