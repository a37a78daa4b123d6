"""Ten times the fleet."""

from benchmarks import fleet
from benchmarks.measure import compare, figure, render


def run(folder, size, runs):
    commands = [
        render("kgen render, the fleet", fleet.write(folder / "fleet", size)),
        render("kgen render, ten times the fleet", fleet.write(folder / "tenfold", size.times(10))),
    ]
    single, tenfold = compare(commands, runs)
    figure("ratio of the times", tenfold.seconds / single.seconds, at_most=12)
    figure("peak memory, MB", tenfold.megabytes, at_most=1000)
