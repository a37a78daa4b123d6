"""What an environment needs its lock to hold. `kgen lock` asks for this, and the rules look for it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgen import references
from kgen.checking.images import uses
from kgen.checking.placement import landing
from kgen.core.scene import Scene
from kgen.core.workloads import Pod
from kgen.findings import Place
from kgen.lockfile.entries import MACHINES, Lock, Request
from kgen.objects import text
from kgen.rendering.images import Images
from kgen.rendering.pipelines.packages import StepPackages
from kgen.rendering.pipelines.packages.locked import request_of
from kgen.rendering.pipelines.step_pod import StepPod
from kgen.words import listing

ASSUMED_ARCHITECTURE = "amd64"


class Install(NamedTuple):
    """A step that has packages."""

    pod: Pod
    packages: StepPackages
    request: Request
    architectures: tuple[str, ...]
    assumed: bool  # it may also run on nodes of unknown architecture, which are taken for amd64


def installs(scene: Scene, lock: Lock | None) -> Iterator[Install]:
    images = Images(scene.config, lock)
    for pod in scene.pods:
        if isinstance(pod, StepPod) and pod.packages and pod.packages.requirements:
            where = landing(pod, scene)
            assumed = where.unknown_architecture or not where.architectures
            architectures = {*where.architectures, *([ASSUMED_ARCHITECTURE] if assumed else [])} & MACHINES.keys()
            request = request_of(pod.packages, text(pod.spec, "containers", 0, "image"), images)
            yield Install(pod, pod.packages, request, tuple(sorted(architectures)), assumed)


class Needs:
    """For a scene that was rendered without its lock, so that no reference is pinned."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.images: dict[references.Reference, Place] = {}
        for use in uses(scene):
            if (reference := references.maybe(use.image)) and reference not in self.images:
                self.images[reference] = use.at
        self.built = {references.maybe(image.ref) for image in scene.config.images.values() if image.build}

    def packages(self, lock: Lock) -> dict[tuple[Request, str], Place]:
        """They depend on the lock's images, which say what Python a step has."""
        found = reversed(list(installs(self.scene, lock)))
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
