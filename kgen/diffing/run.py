"""A whole diff of one environment."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from kgen.cluster import connect
from kgen.cluster.client import TIMEOUT
from kgen.diffing.changes import FILE, Diff
from kgen.diffing.committed import Committed, object_pairs
from kgen.diffing.compare import Field
from kgen.diffing.git import Commit
from kgen.diffing.impact.admission import explain_admission
from kgen.diffing.impact.features import explain_features
from kgen.diffing.impact.immutable import explain_replacement
from kgen.diffing.impact.queues import explain_queue
from kgen.diffing.impact.rollout import explain_rollout
from kgen.diffing.impact.totals import totals
from kgen.diffing.live import Live
from kgen.diffing.pairs import Pair, pruned
from kgen.diffing.shown import shown
from kgen.diffing.versions import explain_successors
from kgen.findings import Invalid, KgenError, error
from kgen.model.config import Config
from kgen.names import environment_label
from kgen.objects import Object

if TYPE_CHECKING:
    from kgen.build import Build


def diff(
    build: Build,
    *,
    base: str | None = None,
    live: bool = False,
    server: bool = False,
    timeout: float = TIMEOUT,
    progress: Callable[[str], None] | None = None,
) -> Diff:
    """Compare a build with its cluster; or with the git ref `base`, and with `live` also that ref with the cluster.

    `server` adds a dry run of each change. Raises Invalid if the build has errors, and KgenError if a read fails.
    """
    if not build.ok or not build.scene:
        errors = (each for each in build.findings if each.severity == "error")
        raise Invalid(*(error(each.code, each.location, each.message, each.help) for each in errors))
    if server and base is not None and not live:
        raise KgenError("--server needs the cluster, which --base alone does not read", "add --live")
    config, objects, name = build.scene.config, build.objects, build.environment.name
    notes: list[str] = []
    against: list[str] = []
    pairs: list[Pair] = []
    committed: list[Object] = []
    if base is not None:
        commit = Commit(base, build.environment.folder)
        against.append(f"{base} ({commit.id[:7]})")
        pairs, committed = _against_commit(build, config, commit, notes)
        explain_successors(pairs, ((obj.identity, obj.body) for obj in committed))
    with ExitStack() as stack:
        state, drift = None, []
        if base is None or live:
            cluster = stack.enter_context(connect(config.cluster.context, timeout=timeout, progress=progress))
            against.append(f"the {'' if config.cluster.context else 'current '}context {cluster.context}")
            wanted = {obj.identity: obj for obj in (*committed, *objects)}
            state = Live(cluster, config, environment_label(name), list(wanted.values()))
            synced = state.pairs(objects, notes)
            if base is None:
                pairs = synced
                explain_successors(pairs, state.objects.items())
            else:
                drift = _drift(state, committed, pairs, synced)
        for each in (pairs, drift):
            _explain(each, config, state)
        if state and server:
            explain_admission([pair for pair in pairs if pair.identity.kind != FILE], state)
    notes = list(dict.fromkeys(notes + (state.notes if state else [])))
    return Diff(name, " and ".join(against), shown(pairs, build), shown(drift, build), totals(pairs, config), notes)


def diff_removed(commit: Commit, folder: Path) -> Diff:
    """For an environment that the commit has and the work tree lacks."""
    old = Committed(commit, folder / "rendered")
    notes = [
        "the environment is removed: its objects go when its Argo CD Application or Flux Kustomizations are deleted"
    ]
    pairs = pruned(object_pairs(old.objects([], {}), [])[1], None, True, notes) + old.file_pairs({})
    for pair in pairs:
        explain_rollout(pair, "knative")
    return Diff(folder.name, f"{commit.ref} ({commit.id[:7]})", shown(pairs, None), [], totals(pairs, None), notes)


def _against_commit(build: Build, config: Config, commit: Commit, notes: list[str]) -> tuple[list[Pair], list[Object]]:
    old, files, gitops = Committed(commit, build.environment.rendered), dict(build.files()), config.gitops
    if not old.files:
        had_it = build.environment.file.name in commit.names(build.environment.folder)
        cause = "has this environment, but not its rendered/ folder" if had_it else "does not have this environment"
        notes.append(f"{commit.ref} {cause}, so everything is new")
    objects = old.objects(build.objects, files)
    pairs, left = object_pairs(objects, build.objects)
    pairs += pruned(left, gitops.tool if gitops else None, not gitops or gitops.prune, notes)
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
    for pair in live.pairs(committed, []):
        if (now := by_identity.get(pair.identity)) and now.after and now.before and pair.identity in old:
            pair.after, pair.fields = now.after, [field for field in pair.fields if _overlaps(field, now.fields)]
        if now and (pair.after or not now.after):
            drift.append(pair)
    for pair in pairs:  # keys that a first sync erases are in no commit
        if pair.action == "create" and (now := by_identity.get(pair.identity)) and now.before:
            pair.before, pair.fields, pair.live = now.before, now.fields, True
    return drift


def _overlaps(field: Field, others: Sequence[Field]) -> bool:
    return any(field.keys[: len(other.keys)] == other.keys[: len(field.keys)] for other in others)


def _explain(pairs: list[Pair], config: Config, live: Live | None) -> None:
    for pair in (pair for pair in pairs if pair.action):
        explain_replacement(pair, config.cluster.kserve.mode)
        explain_rollout(pair, config.cluster.kserve.mode)
        if live and pair.identity in live.objects:
            explain_queue(pair, live.objects[pair.identity])
        if (pair.after and pair.after.shared) or pair.identity.name == "patches/knative/config-features.yaml":
            explain_features(pair, pairs, config.cluster, live)
