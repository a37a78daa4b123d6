"""A mistake in a pipeline's `defaults` is one mistake, however many steps inherit it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import wraps

from kgen.core.findings import Place, Problem, locate
from kgen.core.state import DesiredState
from kgen.core.words import counted
from kgen.engine.check.registry import StateRule


def once_for_defaults(rule: StateRule) -> StateRule:
    """For a rule that reports each step by name."""

    @wraps(rule)
    def merged(state: DesiredState) -> Iterator[Problem]:
        inherited: dict[Problem, list[Problem]] = {}
        for problem in rule(state):
            at = problem.at
            if state.rendered and isinstance(at, Place) and at.path[:1] == ("pipelines",) and len(at.path) > 4:
                written = locate(at, state.rendered.source)
                inherited.setdefault(problem._replace(at=written, message=""), []).append(problem)
            else:
                yield problem
        for first, *others in inherited.values():
            more = f"; the same goes for {counted(len(others), 'more step')}" if others else ""
            yield first._replace(message=first.message + more)

    return merged
