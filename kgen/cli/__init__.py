"""The command line: one thin file a command. A command imports its stages only when it runs."""

from __future__ import annotations

import gc
from typing import Annotated

import typer

from kgen.cli import check, diff, explain, fit, graph, import_, init, lock, matrix, render, schemas
from kgen.cli.console import reporting_failures, say

app = typer.Typer(
    name="kgen",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"kgen {version('kgen-gitops')}")
        raise typer.Exit


@app.callback()
def kgen(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Turn one YAML into Kueue queues, KServe services, Knative flags and KFP pipelines that the cluster runs."""


for command in (
    render.render,
    check.check,
    diff.diff,
    explain.explain,
    fit.fit,
    graph.graph,
    lock.lock,
    matrix.matrix,
    init.init,
):
    app.command()(reporting_failures(command))
app.command("import")(reporting_failures(import_.import_))
app.add_typer(schemas.app)


def main() -> None:
    gc.disable()  # a command is short and frees little, so collecting would only cost time
    try:
        app(prog_name="kgen")
    finally:
        gc.freeze()  # nor is there anything to collect on the way out
