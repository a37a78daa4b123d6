"""What Argo CD and Flux need: marks on each object, and the objects that point them at the output."""

from __future__ import annotations

from kgen.engine.render.context import Context, Stage
from kgen.systems.gitops.marks import mark_all, overwritten_labels
from kgen.systems.gitops.render.controllers import render_argocd, render_flux


def render(ctx: Context) -> None:
    gitops, synced = ctx.config.gitops, [obj for obj in ctx.objects if not obj.external]
    ctx.problems += [problem for obj in synced for problem in overwritten_labels(obj, ctx.label)]
    mark_all(synced, ctx.label, gitops.tool if gitops else None, not gitops or gitops.prune)
    if gitops:
        (render_argocd if gitops.tool == "argocd" else render_flux)(ctx, gitops)


STAGES = {Stage.SYNC: render}
