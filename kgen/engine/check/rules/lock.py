"""The lock's rules are in kgen/engine/check/locked, and in each system's `locked`."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kgen import lockfile
from kgen.core.findings import Problem, error
from kgen.core.state import DesiredState
from kgen.core.systems import parts
from kgen.engine.check.registry import for_state


@for_state
def lock_agrees(state: DesiredState) -> Iterator[Problem]:
    ctx, pin = state.rendered, state.config.pin
    if not ctx or (not ctx.lock and os.path.lexists(lockfile.path_of(ctx.source.environment))):
        return  # a lock that cannot be read is reported by itself
    if ctx.lock:
        from kgen.engine.check.locked import images

        yield from images.check(state, ctx.lock)
    elif pin.images or pin.packages:
        yield error("lock/cannot-pin", ("pin",), "pin needs kgen.lock, and there is none", "run `kgen lock`")
        return
    for module in parts("locked"):
        yield from module.check(state, ctx.lock)
