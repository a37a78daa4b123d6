"""The lock's rules are in kgen/engine/check/locked."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kgen import lockfile
from kgen.core.findings import Problem, error, note
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_state


@for_state
def lock_agrees(state: DesiredState) -> Iterator[Problem]:
    if not (ctx := state.rendered):
        return
    if ctx.lock:
        from kgen.engine.check.locked import images, packages

        yield from images.check(state, ctx.lock)
        if state.config.pipelines:
            yield from packages.check(state, ctx.lock)
    elif not os.path.lexists(lockfile.path_of(ctx.source.environment)):
        yield from _without_lock(state)


def _without_lock(state: DesiredState) -> Iterator[Problem]:
    """Images have their own note, image/not-checked."""
    if state.config.pin.images or state.config.pin.packages:
        yield error("lock/cannot-pin", ("pin",), "pin needs kgen.lock, and there is none", "run `kgen lock`")
    elif state.config.pipelines:
        from kgen.systems.kfp.render.step_pod import StepPod

        steps = (pod.packages for pod in state.pods if isinstance(pod, StepPod) and pod.packages)
        if first := next((each for each in steps if each.requirements and each.architectures), None):
            message = "not checked: steps' packages on their architectures, as there is no kgen.lock"
            yield note("lock/not-checked", first.requirements[0].at, message, "run `kgen lock`")
