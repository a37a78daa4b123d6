"""What a change to Knative's flags does to other keys, and to the services that need them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kgen.core.objects import Identity, Json, Object, dig, mapping, sequence, text
from kgen.core.words import counted, listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.live import Live
from kgen.engine.diff.ownership import Applier
from kgen.engine.diff.pairs import Pair
from kgen.model.cluster import Cluster
from kgen.systems.gitops.impact import KEEP_THEIR_KEYS
from kgen.systems.knative.flags import FLAGS_AT, needs
from kgen.systems.kserve.pods.components import GROUP, MODES, Runtimes, component_pods, is_service


def explain_features(pair: Pair, pairs: Sequence[Pair], cluster: Cluster, live: Live | None) -> None:
    """`pair` is the shared object, or the patch, that holds the flags."""
    at = FLAGS_AT.get(text(pair.before, "kind"))
    if not at or not pair.before or not pair.after:
        return
    changed = dict(_changed_flags(pair, at))
    stored = live.objects.get(pair.identity) if live else None
    if erased := sorted(key for key, value in changed.items() if value is None):
        if stored and live and not Applier(stored, True, live.tool).synced:
            pair.say(
                Level.BREAKS, f"this sync would erase keys that kgen did not set: {listing(erased)}. {KEEP_THEIR_KEYS}"
            )
        else:
            pair.say(Level.INFORMS, f"this sync erases {listing(erased)}")
    was, version = mapping(pair.before, *at), cluster.knative.version
    needing: dict[str, set[str]] = defaultdict(set)
    lowered = {key: value for key, value in changed.items() if str(value).lower() != "enabled"}
    for name, service in _services(pairs, live) if lowered else ():
        mode = MODES.get(text(service.body, "status", "deploymentMode"), cluster.kserve.mode)
        pods = [pod for pod in component_pods(service, mode, Runtimes(())) if pod.mode == "knative"]
        for flag in {need.flag for pod in pods for need in needs(pod) if need.flag.key in lowered}:
            if flag.is_on(text(was, flag.key), version) and not flag.is_on(lowered[flag.key], version):
                needing[flag.key].add(name)
    for key, services in sorted(needing.items()):
        pair.say(
            Level.BREAKS,
            f"{key} is switched off, so Knative will refuse the next revision of "
            f"{counted(len(services), 'service')}: {listing(sorted(services))}",
        )


def _changed_flags(pair: Pair, at: tuple[str, ...]) -> Iterator[tuple[str, str | None]]:
    for field in pair.fields:
        if field.keys[:-1] == at:
            yield str(field.keys[-1]), None if field.after is None else str(field.after)
        elif field.keys == at[: len(field.keys)]:
            yield from dict.fromkeys(mapping(field.before, *at[len(field.keys) :])).items()


def _services(pairs: Sequence[Pair], live: Live | None) -> Iterator[tuple[str, Object]]:
    """Every service that there will be after the sync, with a name for it."""
    ours = {pair.identity for pair in pairs}
    yield from ((_name(pair.identity), pair.after) for pair in pairs if pair.after and is_service(pair.after))
    for body in live.everyones(GROUP, "InferenceService") if live else ():
        if (service := Object(body, {(): ()})).identity not in ours:
            yield _name(service.identity), service
    for body in live.everyones("serving.knative.dev", "Service") if live else ():
        if not sequence(body, "metadata", "ownerReferences"):
            yield f"{_name(Object(body, {}).identity)} (a Knative Service)", Object(_as_predictor(body), {(): ()})


def _name(identity: Identity) -> str:
    return f"{identity.namespace}/{identity.name}".removeprefix("/")


def _as_predictor(knative_service: Json) -> Json:
    return {
        "spec": {"predictor": dig(knative_service, "spec", "template", "spec")},
        "status": {"deploymentMode": "Knative"},
    }
