"""An object before and after, on its way to becoming a Change."""

from __future__ import annotations

import shlex
from collections.abc import Iterable

from kgen.core.objects import Identity, Json, Object, text
from kgen.core.workloads import Pod
from kgen.engine.diff.changes import Action, Impact, Level
from kgen.engine.diff.compare import Field
from kgen.systems.gitops.marks import prune_choice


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


def leaving(left: dict[Identity, Json], tool: str | None, prune: bool) -> list[Pair]:
    """A pair for each object that is no longer rendered."""
    pairs = [Pair(identity, left[identity], None) for identity in sorted(left)]
    for pair in pairs:
        choice = prune_choice(left[pair.identity], tool)
        # KFP makes a version's Pipeline its owner, and Argo CD prunes nothing that has one. Flux is told not to.
        is_version = pair.identity.kind == "PipelineVersion" and not (tool == "flux" and choice)
        pair.kept = not prune or choice is False or is_version
    gone = {(p.identity.namespace, p.identity.name) for p in pairs if p.identity.kind == "Pipeline" and not p.kept}
    for pair in pairs:
        pair.kept &= (pair.identity.namespace, text(pair.before, "spec", "pipelineName")) not in gone
    return pairs


def delete_command(identity: Identity) -> str:
    group, kind, namespace, name = identity
    words = ["kubectl", "delete", f"{kind.lower()}.{group}".rstrip("."), name]
    return shlex.join([*words, "-n", namespace] if namespace else words)
