"""`kgen matrix`."""

from __future__ import annotations

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgen.cli.console import Environments, complain, say, show_findings, wants_colour, write
from kgen.source.discovery import find

if TYPE_CHECKING:
    from kgen.build import Build
    from kgen.core.objects import Json


class Runner(StrEnum):
    amd64 = "amd64"
    arm64 = "arm64"
    ppc64le = "ppc64le"
    s390x = "s390x"


def matrix(
    environments: Environments = None,
    status: Annotated[bool, typer.Option("--status", help="Print a table of images by architectures instead.")] = False,
    workflow: Annotated[
        bool, typer.Option("--workflow", help="Print a GitHub Actions workflow that uses the matrix instead.")
    ] = False,
    runner: Annotated[Runner, typer.Option(help="CI's architecture. Rows for others are emulated.")] = Runner.amd64,
) -> None:
    """Print one row for each built image and architecture, as a GitHub Actions matrix.

    Example: kgen matrix env/prod --status
    """
    if workflow:
        if status or environments:
            raise typer.BadParameter("--workflow takes neither an environment nor --status")
        write((Path(__file__).parents[1] / "templates" / "images-workflow.yaml").read_text(encoding="utf-8"))
        return
    from kgen.build import Build, findings_of
    from kgen.core.findings import has_errors

    # What the registry lacks is what CI is about to build, so the lock has no say in the rows.
    builds = [Build(environment, locked=status) for environment in find(environments or [])]
    findings = [each for each in findings_of(builds) if status or not each.code.startswith("lock/")]
    show_findings([each for each in findings if each.severity == "error" or each.code.startswith("build/")])
    if status:
        _print_status(builds)
    elif not has_errors(findings):
        write(json.dumps({"include": _rows(builds, runner)}) + "\n")
    raise typer.Exit(int(has_errors(findings)))


def _rows(builds: list[Build], runner: Runner) -> list[Json]:
    """Environments that share an image share its rows."""
    from kgen.engine.check.porting import build_rows

    rows: dict[str, tuple[Json, str]] = {}
    for build in builds:
        for row in build_rows(build.state, runner.value) if build.state else ():
            first, owner = rows.setdefault(row["archRef"], (row, build.environment.name))
            if differing := [key for key in ("context", "dockerfile", "verify") if first[key] != row[key]]:
                message = f"{owner} and {build.environment.name} build {row['ref']} with another {differing[0]} each"
                complain(message, "define the image once, in a file that both extend, or give each its own tag")
                raise typer.Exit(1)
    return [row for row, _ in rows.values()]


def _print_status(builds: list[Build]) -> None:
    from kgen.engine.check.porting import statuses
    from kgen.report.porting import LEGEND, porting_table

    for build in builds:
        if build.state:
            found = statuses(build.state)
            say(f"{build.environment.name}:{'' if found else ' no images'}")
            write(f"{porting_table(found, colour=wants_colour(sys.stdout)) if found else ''}\n")
    write(LEGEND)
