"""The fleet, beside `helm template` plus the KFP SDK's compile."""

from benchmarks import fleet, peers
from benchmarks.measure import Command, compare, figure, render


def run(folder, size, runs):
    compiled = folder / "compiled"
    script = peers.sdk(folder, size, compiled)
    commands = [
        render("kgen render", fleet.write(folder / "fleet", size)),
        Command("helm template", peers.helm(folder, size)),
        Command("KFP SDK compile", script, output=compiled),
        Command("the same with the SDK's public setters", [*script, "--setters"], output=compiled),
    ]
    kgen, helm, sdk, public = compare(commands, runs)
    figure("kgen / (Helm + SDK)", kgen.seconds / (helm.seconds + sdk.seconds), at_most=0.4)
    figure("kgen / (Helm + SDK with setters)", kgen.seconds / (helm.seconds + public.seconds))
