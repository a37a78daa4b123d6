"""What CI has to build, and how far each image is ported."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from kgen.core import references
from kgen.core.objects import Json
from kgen.core.state import DesiredState
from kgen.engine.check.images import images, uses
from kgen.engine.placement import destinations
from kgen.engine.render.images import build_paths

_DOCKER_PLATFORMS = {"arm": "linux/arm/v7"}


class Status(NamedTuple):
    name: str  # its key in `images`, or else its reference
    needed: set[str]
    declared: tuple[str, ...]
    published: tuple[str, ...] | None  # None where the lock does not say


def build_rows(state: DesiredState, runner: str) -> Iterator[Json]:
    """One for each built image and architecture. Paths are from the top of the work tree, where CI starts."""
    assert state.rendered
    source = state.rendered.source
    top = source.work_tree or Path.cwd()
    for key, image in state.config.images.items():
        if not image.build or not (reference := references.maybe(image.ref)):
            continue
        context, dockerfile = (
            Path(os.path.relpath(os.path.realpath(path), top)).as_posix()
            for path in build_paths(source, key, image.build)
        )
        for arch in dict.fromkeys(image.arch):
            yield {
                "image": key,
                "arch": arch,
                "ref": image.ref,
                "archRef": f"{reference.name}:{reference.tag}-{arch}",
                "context": context,
                "dockerfile": dockerfile,
                "platform": _DOCKER_PLATFORMS.get(arch, f"linux/{arch}"),
                "emulated": arch != runner and (arch, runner) != ("386", "amd64"),
                "verify": list(image.verify),
            }


def statuses(state: DesiredState) -> list[Status]:
    known, found = state.derived(images), dict[object, Status]()
    katib = list(_katib_images(state))
    released = {image: built for image, _, built in katib}

    def status(image: str) -> Status:
        key, locked = known.key(image), known.lock and known.lock.image(image)
        name = key if key is not None else image.removesuffix(f"@{locked.digest}") if locked else image
        declared = state.config.images[key].arch if key is not None else () if locked else released.get(image, ())
        fresh = Status(name, set(), declared, locked.architectures if locked else None)
        return found.setdefault(key or references.maybe(name) or name, fresh)

    for use in uses(state):
        status(use.image).needed.update(destinations(use.pod, state).architectures if use.pod else ())
    for image, needed, _ in katib:
        status(image).needed.update(needed)
    return list(found.values())


def _katib_images(state: DesiredState) -> Iterator[tuple[str, Sequence[str], tuple[str, ...]]]:
    """Each with the architectures that it needs, and those that Katib's rules take it to have."""
    if state.rendered and state.rendered.katib:
        from kgen.systems.katib.rules.images import built_for, needs

        yield from ((image, needed, built_for(image, state) or ()) for image, needed in needs(state))
