"""A whole diff of one environment."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from kgen.cluster import connect
from kgen.cluster.client import TIMEOUT
from kgen.core.findings import Invalid, KgenError, error
from kgen.core.names import environment_label
from kgen.core.objects import Object
from kgen.credentials.masking import masked
from kgen.engine.diff.changes import FILE, Diff
from kgen.engine.diff.committed import Committed, object_pairs
from kgen.engine.diff.compare import Field
from kgen.engine.diff.git import Commit
from kgen.engine.diff.impact.admission import explain_admission
from kgen.engine.diff.impact.immutable import explain_replacement
from kgen.engine.diff.impact.removal import explain_removals
from kgen.engine.diff.impact.rollout import explain_rollout
from kgen.engine.diff.impact.totals import totals
from kgen.engine.diff.live import Live
from kgen.engine.diff.pairs import Pair, leaving
from kgen.engine.diff.shown import shown
from kgen.engine.diff.versions import VERSION, explain_successors, outranked
from kgen.model.config import Config
from kgen.model.validate import defaults
from kgen.systems.gitops.impact import explain_old_name, explain_owners
from kgen.systems.knative.impact.features import explain_features
from kgen.systems.knative.impact.job import committed_flags, flags_pair, released
from kgen.systems.kueue.impact import explain_queue

if TYPE_CHECKING:
    from kgen.build import Build


def diff(
    build: Build,
    *,
    base: str | None = None,
    former: Path | None = None,
    live: bool = False,
    server: bool = False,
    timeout: float = TIMEOUT,
    progress: Callable[[str], None] | None = None,
) -> Diff:
    """Compare a build with its cluster; or with the git ref `base`, and with `live` also that ref with the cluster.

    `former` is the environment's folder at the ref, if it was renamed. `server` adds a dry run of each change.
    Raises Invalid if the build has errors, and KgenError if a read fails.
    """
    if not build.ok or not build.state:
        errors = (each for each in build.findings if each.severity == "error")
        raise Invalid(*(error(each.code, each.location, each.message, each.help) for each in errors))
    if server and base is not None and not live:
        raise KgenError("--server needs the cluster, which --base alone does not read", "add --live")
    config, objects, name = build.state.config, [*build.objects, *build.flags], build.environment.name
    notes: list[str] = []
    against: list[str] = []
    pairs: list[Pair] = []
    committed: list[Object] = []
    if base is not None:
        commit = Commit(base, build.environment.folder)
        against.append(f"{base} ({commit.id[:7]})")
        pairs, committed = _against_commit(build, config, commit, former, notes)
        explain_successors(pairs, ((obj.identity, obj.body) for obj in committed))
    with ExitStack() as stack:
        state, drift = None, []
        if base is None or live:
            cluster = stack.enter_context(connect(config.cluster.context, timeout=timeout, progress=progress))
            against.append(f"the {'' if config.cluster.context else 'current '}context {cluster.context}")
            wanted = {obj.identity: obj for obj in (*committed, *objects)}
            state = Live(cluster, config, environment_label(name), list(wanted.values()))
            synced = state.pairs(objects)
            explain_owners(synced, {obj.name for obj in build.controllers}, state)
            notes += outranked(synced)
            if base is None:
                pairs = synced
                explain_successors(pairs, state.objects.items())
            else:
                drift = _drift(state, committed, pairs, synced)
        for each in (pairs, drift):
            _explain(each, config, state)
        if state and server:
            explain_admission([p for p in pairs if p.identity.kind != FILE and p.after and not p.after.external], state)
    notes = list(dict.fromkeys(notes + (state.notes if state else [])))
    return _result(name, " and ".join(against), pairs, drift, build, notes)


def diff_removed(commit: Commit, folder: Path) -> Diff:
    """For an environment that the commit has and the work tree lacks."""
    old = Committed(commit, folder / "rendered")
    fate = "stay" if old.orphans else "go"
    note = f"the environment is removed: its objects {fate} when its Application or its Kustomizations are deleted"
    pairs = leaving(object_pairs(old.objects([], {}), [])[1], None, not old.orphans) + old.file_pairs({})
    for pair in pairs:
        explain_rollout(pair, defaults())
    explain_removals([pair for pair in pairs if pair.kept], None, {})
    return _result(folder.name, f"{commit.ref} ({commit.id[:7]})", pairs, [], None, [note])


def _result(
    name: str, against: str, pairs: list[Pair], drift: list[Pair], build: Build | None, notes: list[str]
) -> Diff:
    changed, kept = ([pair for pair in pairs if pair.kept is stays] for stays in (False, True))
    sums = totals(changed, build.state.config if build and build.state else defaults())
    versions_last = sorted(shown(kept, build), key=lambda change: change.identity[:2] == VERSION)
    return Diff(
        name, against, shown(changed, build), shown(drift, build), versions_last, sums, list(map(masked, notes))
    )


def _against_commit(
    build: Build, config: Config, commit: Commit, former: Path | None, notes: list[str]
) -> tuple[list[Pair], list[Object]]:
    old = Committed(commit, former / "rendered" if former else build.environment.rendered)
    files, gitops = dict(build.files()), config.gitops
    if not old.files:
        had_it = build.environment.file.name in commit.names(build.environment.folder)
        cause = "has this environment, but not its rendered/ folder" if had_it else "does not have this environment"
        notes.append(f"{commit.ref} {cause}, so everything is new")
    objects = old.objects(build.objects, files)
    objects += committed_flags(objects)
    pairs, left = object_pairs([obj for obj in objects if not obj.external], build.objects)
    were_set = [obj for obj in objects if obj.external or any(obj.identity == each.identity for each in build.flags)]
    for flags in build.flags:
        left.pop(flags.identity, None)
        pairs.append(flags_pair(flags, were_set[-1].body if were_set else None))
    notes += released(were_set, [*build.flags, *(obj for obj in build.objects if obj.shared)])
    has_new_apps = bool(former and gitops and not gitops.name)  # which know nothing of what the old ones synced
    pairs += leaving(left, gitops.tool if gitops else None, (not gitops or gitops.prune) and not has_new_apps)
    if former:
        notes.append(f"this is {former.name}, renamed")
    for pair in pairs if has_new_apps and old.orphans is False else ():
        explain_old_name(pair)
    return pairs + old.file_pairs(files), objects


def _drift(live: Live, committed: list[Object], pairs: list[Pair], synced: list[Pair]) -> list[Pair]:
    """How the cluster differs from the ref, except where this change takes the cluster's side.

    Also moves `pairs` to the namespaces that they will be in, and gives them what only the cluster can tell.
    """
    by_identity = {pair.identity: pair for pair in synced}
    for pair in pairs:
        if pair.identity.kind != FILE:
            pair.identity = live.identity(pair.after or Object(pair.before or {}, {}))
            pair.impacts += by_identity[pair.identity].impacts if pair.identity in by_identity else []
    drift, old = [], {live.identity(obj) for obj in committed}
    for pair in (pair for pair in live.pairs(committed) if not pair.kept):
        if (now := by_identity.get(pair.identity)) and now.after and now.before and pair.identity in old:
            pair.after, pair.fields = now.after, [field for field in pair.fields if _overlaps(field, now.fields)]
        if now and (pair.after or not now.after):
            drift.append(pair)
    for pair in pairs:  # keys that a first sync erases, and flags that are on already, are in no commit
        if (
            (pair.action == "create" or (pair.after and pair.after.external and pair.fields))
            and (now := by_identity.get(pair.identity))
            and now.before
        ):
            pair.before, pair.fields, pair.live = now.before, now.fields, True
    return drift


def _overlaps(field: Field, others: Sequence[Field]) -> bool:
    return any(field.keys[: len(other.keys)] == other.keys[: len(field.keys)] for other in others)


def _explain(pairs: list[Pair], config: Config, live: Live | None) -> None:
    stored = live.objects if live else {}
    explain_removals(pairs, config.gitops.tool if config.gitops else None, stored)
    for pair in (pair for pair in pairs if pair.action and not pair.kept):
        explain_replacement(pair, config.cluster.kserve.mode, config.cluster.kueue.version)
        explain_rollout(pair, config)
        explain_queue(pair, stored.get(pair.identity, {}))
        if pair.after_is_partial or pair.identity.name == "patches/knative/config-features.yaml":
            explain_features(pair, pairs, config.cluster, live)
