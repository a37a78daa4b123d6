"""Import the fleet's rendered services and queues, and ten times as many."""

import subprocess

from benchmarks import fleet
from benchmarks.measure import KGEN, Command, Failed, compare, figure


def importing(label, folder, size):
    source = fleet.write(folder / "source", size._replace(pipelines=0))
    done = subprocess.run([KGEN, "render", source], capture_output=True, text=True)
    if done.returncode:
        raise Failed(done.stderr[-3000:])
    output = folder / "imported"
    return Command(label, [KGEN, "import", source / "rendered" / "cluster", "-o", output], output=output, cwd=folder)


def run(folder, size, runs):
    commands = [
        importing("kgen import, the fleet", folder / "fleet", size),
        importing("kgen import, ten times the fleet", folder / "tenfold", size.times(10)),
    ]
    single, tenfold = compare(commands, runs)
    figure("ratio of the times", tenfold.seconds / single.seconds)
    figure("peak memory, MB", tenfold.megabytes)
