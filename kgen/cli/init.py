"""`kgen init`."""

from __future__ import annotations

import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kgen.cli.console import say
from kgen.source.files import display, work_tree


class Workflow(StrEnum):
    none = "none"
    github = "github"
    gitlab = "gitlab"


def init(
    folder: Annotated[Path, typer.Argument(help="Where to make it.")] = Path(),
    name: Annotated[str | None, typer.Option(help="The environment's name. By default dev.")] = None,
    workflow: Annotated[Workflow | None, typer.Option(help="Add a job that checks and diffs pull requests.")] = None,
) -> None:
    """Start a repository with an environment that renders at once. It asks questions only on a terminal.

    Example: kgen init --name prod --workflow github
    """
    from kgen.scaffold import create, new_repository

    if sys.stdin.isatty() and sys.stdout.isatty():
        name = name or typer.prompt("Name of the environment", "dev")
        workflow = workflow or typer.prompt("Pull-request workflow (none, github or gitlab)", "none", type=Workflow)
    name = name or "dev"
    for path in create(folder, new_repository(name, workflow)):
        say(f"created {display(folder / path)}")
    steps = {
        f"cd {shlex.quote(str(folder))}": "" if folder == Path() else "enter the repository",
        "git init": "" if work_tree(folder) else "the output is meant to be committed",
        f"$EDITOR environments/{name}/kgen.yaml": "describe your nodes, queues and services",
        "kgen schemas pull": "fetch upstream's schemas, so that every field is checked",
        f"kgen render env/{name}": "check it, and write rendered/ for Argo CD or Flux",
        f"kgen diff env/{name}": "see what a sync would change in the cluster",
    }
    say("")
    say("Next:")
    for command, purpose in steps.items():
        if purpose:
            say(f"  {command:{max(map(len, steps))}}  # {purpose}")
