"""Steps' packages and kgen.lock."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen.core.findings import Place, Problem, note
from kgen.core.state import DesiredState

if TYPE_CHECKING:
    from kgen.lockfile.entries import Lock, Request


def requests(state: DesiredState, lock: Lock) -> dict[tuple[Request, str], Place]:
    from kgen.systems.kfp.locked.packages import installs

    found = reversed(list(installs(state, lock)))
    return {(each.request, arch): each.packages.at for each in found for arch in each.architectures}


def check(state: DesiredState, lock: Lock | None) -> Iterator[Problem]:
    if state.config.pipelines and lock:
        from kgen.systems.kfp.locked import packages

        yield from packages.check(state, lock)
    elif state.config.pipelines:
        from kgen.systems.kfp.render.step_pod import StepPod

        steps = (pod.packages for pod in state.pods if isinstance(pod, StepPod) and pod.packages)
        if first := next((each for each in steps if each.requirements and each.architectures), None):
            message = "not checked: steps' packages on their architectures, as there is no kgen.lock"
            yield note("lock/not-checked", first.requirements[0].at, message, "run `kgen lock`")
