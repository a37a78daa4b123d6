"""Edits that sync, and that KubeRay does not carry out."""

from __future__ import annotations

from kgen.core.objects import text
from kgen.engine.diff.changes import Level
from kgen.engine.diff.comparison import Comparison
from kgen.systems.ray import GROUP


def explain(comparison: Comparison) -> None:
    for pair in comparison.pairs:
        if pair.kind != (GROUP, "RayCluster") or pair.action != "update" or not pair.after:
            continue
        is_recreated = text(pair.after.body, "spec", "upgradeStrategy", "type") == "Recreate"
        if not is_recreated and any({"template", "rayStartParams"} & set(field.keys[:4]) for field in pair.fields):
            pair.say(
                Level.INFORMS, "its running pods stay as they are: delete them, or set upgradeStrategy.type to Recreate"
            )
