"""An object before and after, on its way to becoming a Change."""

from __future__ import annotations

from collections.abc import Iterable

from kgen.diffing.changes import Action, Impact, Level
from kgen.diffing.compare import Field
from kgen.objects import Identity, Json, Object, mapping, text
from kgen.pods.pod import Pod
from kgen.rendering.gitops.marks import FLUX_PRUNE, SYNC_OPTIONS
from kgen.words import listing


class Pair:
    """`before` is the body in the cluster or at the ref, and `after` what is rendered. Either may be missing."""

    def __init__(self, identity: Identity, before: Json | None, after: Object | None, fields: Iterable[Field] = ()):
        self.identity = identity
        self.before = before
        self.after = after
        self.fields = list(fields)
        self.impacts: list[Impact] = []
        self.live = False  # whether `before`, and the fields' earlier values, came from the cluster
        self.replaced = False
        self.extra_pods: list[tuple[Pod, int]] = []  # how many of each run beside the old ones during a rollout

    @property
    def action(self) -> Action | None:
        if self.before is None or self.after is None:
            return "delete" if self.after is None else "create"
        return "replace" if self.replaced else "update" if self.fields else None

    @property
    def kind(self) -> tuple[str, str]:
        return self.identity[:2]

    def say(self, level: Level, impact: str) -> None:
        self.impacts.append(Impact(level, impact))


def pruned(left: dict[Identity, Json], tool: str | None, prune: bool, notes: list[str]) -> list[Pair]:
    """The objects that a sync deletes, of those that are no longer rendered. The others get a note."""
    marked = {identity for identity, body in left.items() if _never_pruned(body, tool)}
    unmarked = sorted(left.keys() - marked)
    if marked:
        notes.append(f"no longer rendered, but marked never to be pruned: {listing(map(str, sorted(marked)))}")
    if unmarked and not prune:
        notes.append(f"no longer rendered, but kept as gitops.prune is false: {listing(map(str, unmarked))}")
    return [Pair(identity, left[identity], None) for identity in unmarked if prune]


def _never_pruned(body: Json, tool: str | None) -> bool:
    marks = mapping(body, "metadata", "labels") | mapping(body, "metadata", "annotations")
    by_argocd = "Prune=false" in text(marks, SYNC_OPTIONS).replace(" ", "").split(",")
    return (by_argocd and tool != "flux") or (text(marks, FLUX_PRUNE).lower() == "disabled" and tool != "argocd")
