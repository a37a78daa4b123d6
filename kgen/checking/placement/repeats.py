"""A mistake in a pipeline's `defaults` is one mistake, however many steps inherit it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import wraps

from kgen.checking.registry import SceneRule
from kgen.core.scene import Scene
from kgen.findings import Place, Problem, locate
from kgen.words import counted


def once_for_defaults(rule: SceneRule) -> SceneRule:
    """For a rule that reports each step by name."""

    @wraps(rule)
    def merged(scene: Scene) -> Iterator[Problem]:
        inherited: dict[Problem, list[Problem]] = {}
        for problem in rule(scene):
            at = problem.at
            if scene.rendered and isinstance(at, Place) and at.path[:1] == ("pipelines",) and len(at.path) > 4:
                written = locate(at, scene.rendered.source)
                inherited.setdefault(problem._replace(at=written, message=""), []).append(problem)
            else:
                yield problem
        for first, *others in inherited.values():
            more = f"; the same goes for {counted(len(others), 'more step')}" if others else ""
            yield first._replace(message=first.message + more)

    return merged
