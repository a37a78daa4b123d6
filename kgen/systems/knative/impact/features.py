"""What a change to Knative's flags does to other keys, and to the services that need them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from kgen.core.objects import Identity, Object, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.words import counted, listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.hooks import union
from kgen.engine.diff.ownership import Applier
from kgen.engine.diff.pairs import Pair
from kgen.systems.gitops.syncer import KEEP_THEIR_KEYS
from kgen.systems.knative import GROUP
from kgen.systems.knative.flags import FLAGS_AT, needs

_SERVICE = (GROUP, "Service")


def explain(comparison: Comparison) -> None:
    for pair in comparison.pairs:
        if pair.fields and (pair.after_is_partial or pair.identity.name == "patches/knative/config-features.yaml"):
            _explain_features(pair, comparison)


def _explain_features(pair: Pair, comparison: Comparison) -> None:
    """`pair` is the shared object, or the patch, that holds the flags."""
    at = FLAGS_AT.get(text(pair.before, "kind"))
    if not at or not pair.before or not pair.after:
        return
    changed = dict(_changed_flags(pair, at))
    stored, live = comparison.stored(pair), comparison.live
    if erased := sorted(key for key, value in changed.items() if value is None):
        if stored and live and not Applier(stored, True, live.syncer).synced:
            pair.say(
                Level.BREAKS, f"this sync would erase keys that kgen did not set: {listing(erased)}. {KEEP_THEIR_KEYS}"
            )
        else:
            pair.say(Level.INFORMS, f"this sync erases {listing(erased)}")
    was, version = mapping(pair.before, *at), comparison.config.cluster.knative.version
    needing: dict[str, set[str]] = defaultdict(set)
    lowered = {key: value for key, value in changed.items() if str(value).lower() != "enabled"}
    state = DesiredState([], comparison.config)
    for name, service in _services(comparison) if lowered else ():
        pods = [pod for workload in state.workloads_of(service) for pod in workload.pods]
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


def _services(comparison: Comparison) -> Iterator[tuple[str, Object]]:
    """All that may run on Knative after the sync, with a name for each. A system lists its kinds in ON_KNATIVE."""
    ours, live = {pair.identity for pair in comparison.pairs}, comparison.live
    yield from ((_name(pair.identity), pair.after) for pair in comparison.pairs if pair.after)
    for kind in (*sorted(union("ON_KNATIVE")), _SERVICE):
        for obj in (Object(body, {(): ()}) for body in (live.everyones(*kind) if live else ())):
            is_child = kind == _SERVICE and sequence(obj.body, "metadata", "ownerReferences")
            if obj.identity not in ours and not is_child:
                yield _name(obj.identity), obj


def _name(identity: Identity) -> str:
    name = f"{identity.namespace}/{identity.name}".removeprefix("/")
    return f"{name} (a Knative Service)" if identity[:2] == _SERVICE else name
