"""The fleet, beside `helm template` plus the KFP SDK's compile."""

from benchmarks import fleet, peers
from benchmarks.measure import Command, compare, figure, render


def run(folder, size, runs):
    compiled = folder / "compiled"
    commands = [
        render("kgen render", fleet.write(folder / "fleet", size)),
        Command("helm template", peers.helm(folder, size)),
        Command("KFP SDK compile", peers.sdk(folder, size, compiled), output=compiled),
    ]
    kgen, helm, sdk = compare(commands, runs)
    figure("kgen / (Helm + SDK)", kgen.seconds / (helm.seconds + sdk.seconds), at_most=0.4)
