"""`pipelines` as KFP's IR, written without the SDK and without running the user's code."""

from __future__ import annotations

from kgen.findings import Place, error
from kgen.rendering.context import Context
from kgen.rendering.pipelines.files import Files
from kgen.rendering.pipelines.pipeline import PipelineRenderer


def render(ctx: Context) -> None:
    files = Files(ctx.source)
    keys: dict[str, str] = {}
    for key, pipeline in ctx.config.pipelines.items():
        renderer = PipelineRenderer(ctx, files, key, pipeline)
        if (other := keys.setdefault(renderer.name, key)) == key:
            renderer.render()
        else:
            message = f"the pipelines {other} and {key} would both be written to kfp/{renderer.name}"
            ctx.problems.append(error("pipeline/bad-name", Place(("pipelines", key), key=True), message, "rename one"))
