"""`kgen init`."""

from __future__ import annotations

import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kgen.cli.console import say
from kgen.source.discovery import all_environments
from kgen.source.files import display, work_tree


class Workflow(StrEnum):
    none = "none"
    github = "github"
    gitlab = "gitlab"


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to make it.")] = Path(),
    name: Annotated[
        str | None, typer.Option(help="The environment to add. By default dev, if there is none yet.")
    ] = None,
    workflow: Annotated[Workflow | None, typer.Option(help="Add a job that checks and diffs pull requests.")] = None,
) -> None:
    """Start a repository with an environment that renders at once. It asks questions only on a terminal.

    Example: kgen init --name prod --workflow github
    """
    from kgen.scaffold import create, new_repository

    default = None if all_environments(folder) else "dev"
    if sys.stdin.isatty() and sys.stdout.isatty():
        name = name or (default and typer.prompt("Name of the environment", default))
        workflow = workflow or typer.prompt("Pull-request workflow (none, github or gitlab)", "none", type=Workflow)
    name = name or default
    done = create(folder, new_repository(name, workflow))
    for path, verb in done.items():
        say(f"{verb} {display(folder / path)}")
    if name:
        _say_next_steps(folder, name)
    elif not done:
        say("nothing to add: --name adds an environment, and --workflow a job for pull requests")


def _say_next_steps(folder: Path, name: str) -> None:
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
