"""The lock's rules are in kgen/checking/locked."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kgen import lockfile
from kgen.checking.registry import for_scene
from kgen.core.scene import Scene
from kgen.findings import Problem, error, note


@for_scene
def lock_agrees(scene: Scene) -> Iterator[Problem]:
    if not (ctx := scene.rendered):
        return
    if ctx.lock:
        from kgen.checking.locked import images, packages

        yield from images.check(scene, ctx.lock)
        if scene.config.pipelines:
            yield from packages.check(scene, ctx.lock)
    elif not os.path.lexists(lockfile.path_of(ctx.source.environment)):
        yield from _without_lock(scene)


def _without_lock(scene: Scene) -> Iterator[Problem]:
    """Images have their own note, image/not-checked."""
    if scene.config.pin.images or scene.config.pin.packages:
        yield error("lock/cannot-pin", ("pin",), "pin needs kgen.lock, and there is none", "run `kgen lock`")
    elif scene.config.pipelines:
        from kgen.rendering.pipelines.step_pod import StepPod

        steps = (pod.packages for pod in scene.pods if isinstance(pod, StepPod) and pod.packages)
        if first := next((each for each in steps if each.requirements and each.architectures), None):
            message = "not checked: steps' packages on their architectures, as there is no kgen.lock"
            yield note("lock/not-checked", first.requirements[0].at, message, "run `kgen lock`")
