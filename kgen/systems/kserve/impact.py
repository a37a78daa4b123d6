"""What KServe fills in, and what it will not let change."""

from __future__ import annotations

from typing import Any

from kgen.core.findings import KeyPath
from kgen.core.kinds import Frozen
from kgen.core.objects import Identity, Object, dig, text
from kgen.core.versions import Version
from kgen.core.words import listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.defaults import CONTAINER, POD
from kgen.engine.diff.impact.immutable import explain_frozen
from kgen.engine.diff.pairs import Pair, conditions, delete_command
from kgen.systems.kserve import GROUP
from kgen.systems.kserve.pods.components import (
    COMPONENTS,
    MODE_ANNOTATION,
    MODES,
    ComponentPod,
    mode_of,
)
from kgen.systems.kserve.pods.runtimes import DEFAULT_RESOURCES, MAIN_CONTAINER, Runtimes
from kgen.systems.kserve.pods.services import component_pods
from kgen.systems.kueue.impact.frozen import frozen_labels

_SERVICE = (GROUP, "InferenceService")
ON_KNATIVE = {_SERVICE}
_MODE = Frozen((f"metadata.annotations.{MODE_ANNOTATION}",), "move its traffic, as it will be down")


def default_of(kind: tuple[str, str], path: KeyPath) -> Any:
    """The webhook gives a custom container resources. A model's come from its runtime, and are not stored."""
    if kind != _SERVICE or len(path) < 3:
        return None
    if path[2:5] == ("containers", MAIN_CONTAINER, "resources"):
        return dig(DEFAULT_RESOURCES, *path[5:])
    return dig(CONTAINER if path[-2] == "model" else POD if path[-2] in COMPONENTS else {}, path[-1])


def explain(comparison: Comparison) -> None:
    """A service that never named its mode has the one in its status, or the cluster's."""
    cluster = comparison.config.cluster
    for pair in comparison.pairs:
        if pair.fields and pair.kind == _SERVICE and pair.before and pair.after:
            before = Object(pair.before, {(): ()})
            recorded = MODES.get(text(pair.before, "status", "deploymentMode"), cluster.kserve.mode)
            if (mode := mode_of(pair.after, recorded)) != mode_of(before, recorded):
                explain_frozen(pair, (_MODE,), "the mode")
            elif mode == "standard":
                explain_requeueing(pair, before, pair.after, cluster.kueue.version)


def explain_requeueing(pair: Pair, before: Object, after: Object, kueue: Version) -> None:
    """KServe copies a component's labels to its Deployment, where Kueue's webhook guards two of them."""
    earlier = _deployments(before)
    for name, pod in _deployments(after).items():
        frozen = dict(frozen_labels(earlier[name].labels, pod.labels, kueue)) if name in earlier else {}
        if not frozen:
            continue
        refusal = f"Kueue refuses this change to the {listing(frozen)} of {pod.what}'s Deployment"
        command = delete_command(Identity("apps", "Deployment", pair.identity.namespace, name))
        if conditions(before.body).get(f"{pod.component.title()}Ready") == "False" and not any(frozen.values()):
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
