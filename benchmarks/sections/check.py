"""`kgen check` of the fleet with and without schemas, beside kubeconform when it is on PATH."""

import shutil

from benchmarks import fleet
from benchmarks.measure import KGEN, Command, compare, figure, once, render
from tests.support import shared
from tests.support.control_plane import NEWEST


def run(folder, size, runs):
    environment, schemas = fleet.write(folder / "fleet", size), folder / "pulled"
    crds = [shared.path("upstream", name, "crds") for name in NEWEST]
    once(Command("pull", [KGEN, "schemas", "pull", "-o", schemas, "--from", *crds]))
    once(render("render", environment))
    manifests = environment / "rendered" / "cluster"
    commands = [
        Command("kgen check, no schemas", [KGEN, "check", environment], cwd=folder),
        Command("kgen check, with schemas and CEL", [KGEN, "check", environment, "--schemas", schemas], cwd=folder),
        Command("the same on the rendered manifests", [KGEN, "check", manifests, "--schemas", schemas], cwd=folder),
    ]
    if kubeconform := shutil.which("kubeconform"):
        location = f"{schemas}/{{{{.Group}}}}/{{{{.ResourceKind}}}}_{{{{.ResourceAPIVersion}}}}.json"
        flags = ["-schema-location", location, "-ignore-missing-schemas", "-ignore-filename-pattern", "kustomization"]
        commands.append(Command("kubeconform on the rendered manifests", [kubeconform, *flags, manifests]))
    plain, whole, _, *peer = compare(commands, runs)
    figure("with schemas / without", whole.seconds / plain.seconds)
    if peer:
        figure("kgen check with schemas / kubeconform", whole.seconds / peer[0].seconds)
