"""Fields that an API server or a webhook will not let change."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kgen.core import names
from kgen.core.kinds import Frozen
from kgen.core.objects import Identity, Json, Object, entries, text
from kgen.core.systems import kind_of
from kgen.core.versions import Version
from kgen.core.words import listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.compare import Field
from kgen.engine.diff.pairs import Pair, delete_command
from kgen.systems.kserve.pods.components import (
    GROUP,
    MODE_ANNOTATION,
    MODES,
    ComponentPod,
    component_pods,
    is_service,
    mode_of,
)
from kgen.systems.kserve.pods.runtimes import Runtimes


def explain_replacement(pair: Pair, default_mode: str, kueue: Version) -> None:
    if not (pair.before and pair.after):
        return
    rules = kind_of(*pair.kind).frozen
    if is_service(pair.after):
        mode = _kept_mode(pair.before, pair.after, default_mode)
        if mode == "standard":
            _explain_requeueing(pair, Object(pair.before, {(): ()}), pair.after, kueue)
        rules = (
            ()
            if mode
            else (Frozen((f"metadata.annotations.{MODE_ANNOTATION}",), "move its traffic, as it will be down"),)
        )
    rules = tuple(rule for rule in rules if rule.when(pair.before) and not rule.unless(pair.before, pair.after.body))
    frozen = {f.path: rule for f in pair.fields for rule in rules if _under(f, rule.paths) and not _under(f, rule.but)}
    if frozen:
        pair.replaced = True
        first = dict.fromkeys(rule.first for rule in frozen.values() if rule.first)
        steps = "; ".join((*first, f"run `{delete_command(pair.identity)}`", "sync again"))
        what = "the mode" if is_service(pair.after) else listing(frozen)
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
    patterns = (re.escape(path).replace(r"\*", r"[^.\[\]]+") for path in paths)
    return any(re.match(rf"{pattern}($|[.\[ ])", field.path) for pattern in patterns)
