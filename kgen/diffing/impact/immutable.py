"""Fields that an API server or a webhook will not let change."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from kgen import names
from kgen.diffing.changes import Level
from kgen.diffing.compare import Field
from kgen.diffing.pairs import Pair, delete_command
from kgen.diffing.spellings import KUEUE
from kgen.diffing.versions import EXPERIMENT, VERSION
from kgen.objects import Identity, Json, Object, dig, entries, text
from kgen.pods.kserve import GROUP, MODE_ANNOTATION, MODES, ComponentPod, component_pods, mode_of
from kgen.pods.runtimes import Runtimes
from kgen.versions import Version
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


def explain_replacement(pair: Pair, default_mode: str, kueue: Version) -> None:
    rule = _FROZEN.get(pair.kind)
    if not (rule and pair.before and pair.after):
        return
    if pair.kind == ("", "Secret") and pair.before.get("immutable"):
        rule = Frozen(("type", "data", "immutable"))
    if pair.kind[0] == GROUP and (mode := _kept_mode(pair.before, pair.after, default_mode)):
        if mode == "standard":
            _explain_requeueing(pair, Object(pair.before, {}), pair.after, kueue)
        return
    if not rule.when(pair.before):
        return
    if frozen := [field.path for field in pair.fields if _under(field, rule.paths) and not _under(field, rule.but)]:
        pair.replaced = True
        steps = "; ".join(filter(None, (rule.first, f"run `{delete_command(pair.identity)}`", "sync again")))
        what = "the mode" if pair.kind[0] == GROUP else listing(frozen)
        pair.say(
            Level.BLOCKS, f"{what} is immutable, so the sync fails until the object is replaced. To replace it: {steps}"
        )


def _kept_mode(before: Json, after: Object, default: str) -> str | None:
    """A service that never named its mode has the one in its status, or the cluster's."""
    recorded = MODES.get(text(before, "status", "deploymentMode"), default)
    mode = mode_of(after, recorded)
    return mode if mode == mode_of(Object(before, {}), recorded) else None


def _explain_requeueing(pair: Pair, before: Object, after: Object, kueue: Version) -> None:
    """KServe copies a component's labels to its Deployment, where Kueue's webhook guards two of them."""
    earlier = _deployments(before)
    for name, pod in _deployments(after).items():
        frozen = dict(_frozen_labels(earlier[name], pod, kueue)) if name in earlier else {}
        if not frozen:
            continue
        refusal = f"Kueue refuses this change to the {listing(frozen)} of {pod.what}'s Deployment"
        command = delete_command(Identity("apps", "Deployment", pair.identity.namespace, name))
        if _is_unready(before, pod.component) and not any(frozen.values()):
            pair.say(Level.INFORMS, f"{refusal} if any replica is ready. In that case, run `{command}` after the sync")
        else:
            pair.replaced = True
            pair.say(
                Level.BREAKS,
                f"{refusal}, so the sync succeeds and neither this edit nor a later one reaches its pods. To replace "
                f"it: sync; move its traffic, as it will be down; run `{command}`, and KServe makes it again",
            )


def _deployments(service: Object) -> dict[str, ComponentPod]:
    """A stopped service has none."""
    if text(service.body, "metadata", "annotations", f"{GROUP}/stop").lower() == "true":
        return {}
    return {pod.child: pod for pod in component_pods(service, "standard", Runtimes(()))}


def _frozen_labels(before: ComponentPod, after: ComponentPod, kueue: Version) -> Iterator[tuple[str, bool]]:
    """Each change that is refused while a replica is ready, and whether it is a removal, which always is."""
    if before.queue != after.queue:
        yield "queue", not after.queue
    old, new = (text(pod.labels, names.PRIORITY_LABEL) for pod in (before, after))
    if old != new and (kueue < (0, 15) or not (old and new)):
        yield "priority", not new


def _is_unready(service: Object, component: str) -> bool:
    """Only the cluster's copy has a status."""
    conditions = (each for _, each in entries(service.body, "status", "conditions"))
    return any((each.get("type"), each.get("status")) == (f"{component.title()}Ready", "False") for each in conditions)


def _under(field: Field, paths: tuple[str, ...]) -> bool:
    return any(field.path == path or field.path.startswith((f"{path}.", f"{path}[", f"{path} ")) for path in paths)
