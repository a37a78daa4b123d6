"""`kgen check`."""

from __future__ import annotations

import sys
from enum import StrEnum
from typing import Annotated

import typer

from kgen.cli.console import Environments, wants_colour, write
from kgen.report.json import findings_as_json
from kgen.report.text import findings_as_text, tally
from kgen.source.discovery import find


class Format(StrEnum):
    text = "text"
    json = "json"


def check(
    environments: Environments = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")] = False,
    format: Annotated[Format, typer.Option(help="How to print the findings.")] = Format.text,
) -> None:
    """Say what the cluster would refuse, drop or never schedule.

    Example: kgen check env/prod --format json
    """
    from kgen.build import build_all, findings_of

    findings = findings_of(build_all(find(environments or [])))
    if format is Format.json:
        write(findings_as_json(findings))
    else:
        write(f"{findings_as_text(findings, colour=wants_colour(sys.stdout))}{tally(findings)}\n")
    failing = ("error", "warning") if strict else ("error",)
    raise typer.Exit(int(any(finding.severity in failing for finding in findings)))
