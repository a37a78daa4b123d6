"""An object before and after, on its way to becoming a Change."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable

from kgen.core.findings import KeyPath, Place
from kgen.core.objects import Identity, Json, Object, entries, text
from kgen.core.systems import kind_of
from kgen.core.workloads import Pod
from kgen.engine.diff.changes import Action, Impact, Level
from kgen.engine.diff.compare import Field
from kgen.engine.diff.hooks import Syncer


class Pair:
    """`before` is the body in the cluster or at the ref, and `after` what is rendered. Either may be missing."""

    def __init__(self, identity: Identity, before: Json | None, after: Object | None, fields: Iterable[Field] = ()):
        self.identity = identity
        self.before = before
        self.after = after
        self.fields = list(fields)
        self.impacts: list[Impact] = []
        self.live = False  # whether `before`, and the fields' earlier values, came from the cluster
        self.at: Callable[[KeyPath], Place] | None = None  # finds its fields, where they are not those of `after`
        self.replaced = False
        self.kept = False  # it left git, and no sync deletes it
        self.extra_pods: list[tuple[Pod, int]] = []  # how many of each run beside the old ones during a rollout

    @property
    def action(self) -> Action | None:
        if self.before is None or self.after is None:
            return "create" if self.after else "keep" if self.kept else "delete"
        return "replace" if self.replaced else "update" if self.fields else None

    @property
    def kind(self) -> tuple[str, str]:
        return self.identity[:2]

    @property
    def after_is_partial(self) -> bool:
        return bool(self.after and self.after.shared)

    def say(self, level: Level, impact: str) -> None:
        self.impacts.append(Impact(level, impact))


def leaving(left: dict[Identity, Json], syncer: Syncer) -> list[Pair]:
    """A pair for each object that is no longer rendered. One that has an owner goes with it."""
    owners = {each: read(body) for each, body in left.items() if (read := kind_of(*each[:2]).owner)}
    kept = {each for each, body in left.items() if syncer.keeps(body, each in owners)}
    pairs = [Pair(identity, left[identity], None) for identity in sorted(left)]
    for pair in pairs:
        owner = owners.get(pair.identity)
        pair.kept = pair.identity in kept and (owner not in left or owner in kept)
    return pairs


def conditions(stored: Json) -> dict[str, str]:
    """The status of each, by its type."""
    return {text(each, "type"): text(each, "status") for _, each in entries(stored, "status", "conditions")}


def delete_command(identity: Identity) -> str:
    group, kind, namespace, name = identity
    words = ["kubectl", "delete", f"{kind.lower()}.{group}".rstrip("."), name]
    return shlex.join([*words, "-n", namespace] if namespace else words)
