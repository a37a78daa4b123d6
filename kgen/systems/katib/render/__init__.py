"""Katib: Experiments, and the images in its configuration."""

from kgen.engine.render.context import Context, Stage


def render(ctx: Context) -> None:
    if ctx.config.experiments:
        from kgen.systems.katib.render.experiments import render_experiments

        render_experiments(ctx)
    if ctx.config.cluster.katib.config or ctx.config.cluster.katib.images:
        from kgen.systems.katib.render.configuration import render_configuration

        render_configuration(ctx)


STAGES = {Stage.JOBS: render}
