"""`kgen check`."""

from __future__ import annotations

import sys
from enum import StrEnum
from typing import Annotated

import typer

from kgen.cli.console import wants_colour, write
from kgen.report.json import findings_as_json
from kgen.report.text import findings_as_text, tally


class Format(StrEnum):
    text = "text"
    json = "json"


def check(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ENV or MANIFESTS]...",
            help="Environments; or files and folders of plain manifests, and - for standard input. "
            "By default every environment.",
        ),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")] = False,
    format: Annotated[Format, typer.Option(help="How to print the findings.")] = Format.text,
) -> None:
    """Say what the cluster would refuse, drop or never schedule.

    Example: kgen check env/prod --format json
    """
    from kgen.build import build_all, check_manifests, findings_of
    from kgen.source.targets import find_targets, read_plain

    targets = find_targets(paths or [])
    findings = findings_of(build_all(targets.environments))
    if targets.named or targets.found or targets.standard_input:
        findings += check_manifests(*read_plain(targets, sys.stdin.buffer.read() if targets.standard_input else None))
    if format is Format.json:
        write(findings_as_json(findings))
    else:
        write(f"{findings_as_text(findings, colour=wants_colour(sys.stdout))}{tally(findings)}\n")
    failing = ("error", "warning") if strict else ("error",)
    raise typer.Exit(int(any(finding.severity in failing for finding in findings)))
