"""Kueue's objects."""

from __future__ import annotations

from kgen.rendering.context import Context
from kgen.rendering.kueue.configuration import render_configuration
from kgen.rendering.kueue.flavors import render_flavors
from kgen.rendering.kueue.queues import render_checks, render_cohorts, render_priorities, render_queues


def render(ctx: Context) -> None:
    render_flavors(ctx)
    render_cohorts(ctx)
    render_queues(ctx)
    render_priorities(ctx)
    render_checks(ctx)
    render_configuration(ctx)
