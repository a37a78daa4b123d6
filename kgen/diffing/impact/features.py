"""What a change to Knative's flags does to other keys, and to the services that need them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from kgen.diffing.changes import Level
from kgen.diffing.compare import Field
from kgen.diffing.live import Live
from kgen.diffing.ownership import Applier
from kgen.diffing.pairs import Pair
from kgen.diffing.stamps import TRACKING
from kgen.model.cluster import Cluster
from kgen.objects import Identity, Json, Object, dig, mapping, sequence, text
from kgen.pods.knative import FLAGS_AT, needs
from kgen.pods.kserve import GROUP, MODES, component_pods, is_service, runtimes_in
from kgen.rendering.gitops.marks import FLUX_NAME
from kgen.words import counted, listing

_WAY_OUT = "To keep them, use cluster.knative.install: job, or external"


def explain_other_owner(pair: Pair, tool: str | None, ours: Collection[str]) -> None:
    """`pair` is a partial object in the cluster, and `ours` the names of the environment's own apps, if it has any."""
    if not (pair.before and pair.after) or pair.after.external:
        return
    marks = {"argocd": ("annotations", TRACKING), "flux": ("labels", FLUX_NAME)}
    for path in (path for key, path in marks.items() if tool in (key, None)):
        mark = text(pair.before, "metadata", *path)
        owner = mark.partition(":")[0].rpartition("_")[2]
        # An app that applies client-side, as only Argo CD's can, leaves kgen's marks in place.
        if owner and owner not in ours and ((ours and tool == "argocd") or not Applier(pair.before, True, tool).synced):
            pair.fields.append(Field(("metadata", *path), mark, None))
            message = f"the app {owner} also applies this object, so each sync erases the keys of the other"
            pair.say(Level.BREAKS, f"{message}. {_WAY_OUT}")


def explain_features(pair: Pair, pairs: Sequence[Pair], cluster: Cluster, live: Live | None) -> None:
    """`pair` is the shared object, or the patch, that holds the flags."""
    at = FLAGS_AT.get(text(pair.before, "kind"))
    if not at or not pair.before or not pair.after:
        return
    changed = dict(_changed_flags(pair, at))
    stored = live.objects.get(pair.identity) if live else None
    if erased := sorted(key for key, value in changed.items() if value is None):
        if stored and live and not Applier(stored, True, live.tool).synced:
            pair.say(Level.BREAKS, f"this sync would erase keys that kgen did not set: {listing(erased)}. {_WAY_OUT}")
        else:
            pair.say(Level.INFORMS, f"this sync erases {listing(erased)}")
    was, version = mapping(pair.before, *at), cluster.knative.version
    needing: dict[str, set[str]] = defaultdict(set)
    lowered = {key: value for key, value in changed.items() if str(value).lower() != "enabled"}
    for name, service in _services(pairs, live) if lowered else ():
        mode = MODES.get(text(service.body, "status", "deploymentMode"), cluster.kserve.mode)
        pods = [pod for pod in component_pods(service, mode, runtimes_in(())) if pod.mode == "knative"]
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
