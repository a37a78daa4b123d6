"""The lock's rules are in kgen/checking/locked."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kgen import lockfile
from kgen.checking.registry import for_scene
from kgen.checking.scene import Scene
from kgen.findings import Problem, error


@for_scene
def lock_agrees(scene: Scene) -> Iterator[Problem]:
    if not (ctx := scene.rendered):
        return
    if ctx.lock:
        from kgen.checking.locked import images, packages

        yield from images.check(scene, ctx.lock)
        if scene.config.pipelines:
            yield from packages.check(scene, ctx.lock)
    elif (ctx.config.pin.images or ctx.config.pin.packages) and not os.path.lexists(
        lockfile.path_of(ctx.source.environment)
    ):
        yield error("lock/cannot-pin", ("pin",), "pin needs kgen.lock, and there is none", "run `kgen lock`")
