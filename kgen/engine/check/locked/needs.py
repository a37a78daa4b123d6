"""What an environment needs its lock to hold. `kgen lock` asks for this, and the rules look for it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgen.core import references
from kgen.core.findings import Place
from kgen.core.objects import text
from kgen.core.state import DesiredState
from kgen.core.words import listing
from kgen.core.workloads import Pod
from kgen.engine.check.images import uses
from kgen.engine.placement import destinations
from kgen.engine.render.images import Images
from kgen.lockfile.entries import MACHINES, Lock, Request
from kgen.systems.kfp.render.packages import StepPackages
from kgen.systems.kfp.render.packages.locked import request_of
from kgen.systems.kfp.render.step_pod import StepPod

ASSUMED_ARCHITECTURE = "amd64"


class Install(NamedTuple):
    """A step that has packages."""

    pod: Pod
    packages: StepPackages
    request: Request
    architectures: tuple[str, ...]
    assumed: bool  # it may also run on nodes of unknown architecture, which are taken for amd64


def installs(state: DesiredState, lock: Lock | None) -> Iterator[Install]:
    images = Images(state.config, lock)
    for pod in state.pods:
        if isinstance(pod, StepPod) and pod.packages and pod.packages.requirements:
            where = destinations(pod, state)
            assumed = where.unknown_architecture or not where.architectures
            architectures = {*where.architectures, *([ASSUMED_ARCHITECTURE] if assumed else [])} & MACHINES.keys()
            request = request_of(pod.packages, text(pod.spec, "containers", 0, "image"), images)
            yield Install(pod, pod.packages, request, tuple(sorted(architectures)), assumed)


class Needs:
    """For a state that was rendered without its lock, so that no reference is pinned."""

    def __init__(self, state: DesiredState) -> None:
        self.state = state
        self.images: dict[references.Reference, Place] = {}
        for use in uses(state):
            if (reference := references.maybe(use.image)) and reference not in self.images:
                self.images[reference] = use.at
        self.built = {references.maybe(image.ref) for image in state.config.images.values() if image.build}

    def packages(self, lock: Lock) -> dict[tuple[Request, str], Place]:
        """They depend on the lock's images, which say what Python a step has."""
        found = reversed(list(installs(self.state, lock)))
        return {(each.request, arch): each.packages.at for each in found for arch in each.architectures}

    def staleness(self, lock: Lock) -> list[str]:
        """One line for each entry that is missing, or no longer needed."""
        needed = _named(map(str, self.images), self.packages(lock))
        held = _named(lock.images, ((request, arch) for request, entry in lock.packages.items() for arch in entry))
        lines = [f"missing: {name}" for key, name in needed.items() if key not in held]
        lines += [f"obsolete: {name}" for key, name in held.items() if key not in needed]
        built = set(map(str, self.built))
        gone = (name for name, image in lock.images.items() if not image.published and name not in built)
        return sorted([*lines, *(f"missing: {name}" for name in gone if name in needed)])


def _named(images: Iterable[str], packages: Iterable[tuple[Request, str]]) -> dict[object, str]:
    names: dict[object, str] = {image: image for image in images}
    return names | {(request, arch): f"{listing(request.requirements)} on {arch}" for request, arch in packages}
