import os
import re
import subprocess
import sys
import tomllib

import pytest
import typer

from kgen.cli import application
from tests.support import ROOT


def commands(group, words=()):
    for name, command in group.commands.items():
        yield from commands(command, (*words, name)) if hasattr(command, "commands") else [(*words, name)]


@pytest.mark.parametrize("words", list(commands(typer.main.get_command(application()))), ids=" ".join)
def test_each_help_has_an_example_with_real_options(project, words):
    help = " ".join(project.run(*words, "--help").stdout.split())
    example = re.search(rf"Example: (?:.*? \| )?kgen {' '.join(words)}(.*?) (?:Arguments|Options):", help)
    assert example
    assert all(option in help[example.end() :] for option in re.findall(r"--[a-z-]+", example[1]))


def test_version(project):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert project.run("--version").stdout == f"kgen {version}\n"


@pytest.mark.parametrize(("typed", "offered"), [("p", ["preview", "prod"]), ("env/d", ["env/dev"])])
def test_the_shell_completes_environments(project, typed, offered):
    for name in ("dev", "preview", "prod"):
        project.env("", name)
    env = os.environ | {"_KGEN_COMPLETE": "complete_bash", "COMP_WORDS": f"kgen render {typed}", "COMP_CWORD": "2"}
    done = subprocess.run([sys.executable, "-m", "kgen"], env=env, capture_output=True, text=True)
    assert done.stdout.split() == offered


def test_render_imports_no_library_that_it_does_not_use(project):
    project.copy_case("prod")
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "kgen", "render"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "pydantic" in imported
    assert imported.isdisjoint({"rich", "httpx", "jsonschema", "kubernetes", "deepdiff", "ruamel", "kfp", "urllib3"})
