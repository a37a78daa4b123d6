"""Images against the lock, and each system's `locked`. The architectures that a pod needs are in image.py."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen import lockfile
from kgen.core import references
from kgen.core.findings import Problem, error, note, warning
from kgen.core.state import DesiredState
from kgen.core.systems import parts
from kgen.core.words import listing
from kgen.engine.check.images import Use, known_architectures, uses
from kgen.engine.check.registry import for_state
from kgen.engine.placement import destinations

if TYPE_CHECKING:
    from kgen.lockfile.entries import Lock


@for_state
def lock_agrees(state: DesiredState) -> Iterator[Problem]:
    ctx, pin = state.rendered, state.config.pin
    if not ctx or (not ctx.lock and os.path.lexists(lockfile.path_of(ctx.source.environment))):
        return  # a lock that cannot be read is reported by itself
    if ctx.lock:
        yield from _images(state, ctx.lock)
    elif pin.images or pin.packages:
        yield error("lock/cannot-pin", ("pin",), "pin needs kgen.lock, and there is none", "run `kgen lock`")
        return
    for module in parts("locked"):
        yield from module.check(state, ctx.lock)


def _images(state: DesiredState, lock: Lock) -> Iterator[Problem]:
    first: dict[str, Use] = {}
    for use in uses(state):
        if references.maybe(use.image) and (use.image not in first or (use.runs and not first[use.image].runs)):
            first[use.image] = use
    missing, unpublished = list[Use](), list[Use]()
    for use in first.values():
        locked = lock.image(use.image)
        if state.config.pin.images and use.runs and "@" not in use.image:
            yield _not_pinned(use, lock)
        elif locked and not locked.published:
            unpublished.append(use)
        elif not locked and not _is_noted_elsewhere(use, state):
            missing.append(use)
    if missing:
        message = f"not checked: kgen.lock has no entry for {listing(use.image for use in missing)}"
        yield note("lock/not-checked", missing[0].at, message, "run `kgen lock`")
    if unpublished:
        message = f"not checked: the registry did not yet have {listing(use.image for use in unpublished)}"
        yield note("lock/not-checked", unpublished[0].at, message, "run `kgen lock` once CI has published it")
    yield from _contradictions(state, lock)


def _is_noted_elsewhere(use: Use, state: DesiredState) -> bool:
    """As image/not-checked."""
    return bool(use.pod and not known_architectures(use.image, state) and destinations(use.pod, state).architectures)


def _not_pinned(use: Use, lock: Lock) -> Problem:
    locked = lock.image(use.image)
    if locked and locked.digest:
        message = f"{use.image} comes from a runtime or a pipeline's patch, where kgen does not pin it"
        return warning("lock/not-pinned", use.at, message, f"write {use.image}@{locked.digest}")
    help = "publish it, then run `kgen lock`" if locked else "run `kgen lock`"
    return error("lock/cannot-pin", use.at, f"kgen.lock has no digest for {use.image}", help, ("pin is set", ("pin",)))


def _contradictions(state: DesiredState, lock: Lock) -> Iterator[Problem]:
    for key, image in state.config.images.items():
        locked = lock.image(image.ref)
        if locked and locked.published and (lacking := [a for a in image.arch if a not in locked.architectures]):
            message = (
                f"{key} is declared for {listing(lacking)}, "
                f"but the registry has it for {listing(locked.architectures) or 'no architecture of Linux'}"
            )
            help = f"publish it for {listing(lacking)} and run `kgen lock --upgrade`, or correct `arch`"
            yield warning(
                "lock/declared-not-published", ("images", key, "arch", image.arch.index(lacking[0])), message, help
            )
