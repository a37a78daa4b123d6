"""Kueue's objects."""

from __future__ import annotations

from kgen.engine.render.context import Context, Stage
from kgen.systems.kueue.render.configuration import render_configuration
from kgen.systems.kueue.render.flavors import render_flavors
from kgen.systems.kueue.render.queues import render_checks, render_cohorts, render_priorities, render_queues


def render(ctx: Context) -> None:
    render_flavors(ctx)
    render_cohorts(ctx)
    render_queues(ctx)
    render_priorities(ctx)
    render_checks(ctx)
    render_configuration(ctx)


STAGES = {Stage.QUEUES: render}
