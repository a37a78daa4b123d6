"""The command line: one thin file a command. A command imports its stages only when it runs."""

from __future__ import annotations

import gc

import typer

from kgen.cli import check, render
from kgen.cli.console import reporting_failures

app = typer.Typer(
    name="kgen",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def kgen() -> None:
    """Turn one YAML into Kueue queues, KServe services, Knative flags and KFP pipelines that the cluster runs."""


for command in (render.render, check.check):
    app.command()(reporting_failures(command))


def main() -> None:
    gc.disable()  # a command is short and frees little, so collecting would only cost time
    try:
        app(prog_name="kgen")
    finally:
        gc.freeze()  # nor is there anything to collect on the way out
