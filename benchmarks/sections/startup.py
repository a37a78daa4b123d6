"""The example environment, beside a Python that only imports kgen's libraries."""

import shutil
import sys

from benchmarks.measure import KGEN, Command, compare, figure
from tests.support import ROOT

FLOOR = """
import pydantic, ruamel.yaml, typer

class Model(pydantic.BaseModel):
    name: str

Model(name="x")
"""


def run(folder, size, runs):
    shutil.copytree(ROOT / "environments", folder / "environments")
    rendered = folder / "environments" / "prod" / "rendered"
    commands = [
        Command("kgen render env/prod", [KGEN, "render", "env/prod"], output=rendered, cwd=folder),
        Command("import typer, pydantic, ruamel.yaml; one model", [sys.executable, "-c", FLOOR], cwd=folder),
    ]
    kgen, floor = compare(commands, 3 * runs)  # short commands are noisier
    figure("kgen / imports", kgen.seconds / floor.seconds, at_most=1.8)
