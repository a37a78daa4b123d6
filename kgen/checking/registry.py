"""A rule is a function under kgen/checking/rules with one of these decorators, which says what it is called with."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from kgen.checking.scene import Scene
from kgen.findings import Problem
from kgen.pods.pod import Role

Rule = Callable[[Any, Scene], Iterable[Problem]]
SceneRule = Callable[[Scene], Iterable[Problem]]
R = TypeVar("R", bound=Rule)

OBJECT_RULES: dict[tuple[str, str], list[Rule]] = {}
POD_RULES: dict[str, list[Rule]] = {}
SCENE_RULES: list[SceneRule] = []


def for_objects(group: str, *kinds: str) -> Callable[[R], R]:
    """Call `rule(obj, scene)` with each object of these kinds that is not external."""
    return _adding(OBJECT_RULES, [(group, kind) for kind in kinds])


def for_pods(*roles: Role) -> Callable[[R], R]:
    """Call `rule(pod, scene)` with each pod of these roles, or of any role."""
    return _adding(POD_RULES, roles or ("component", "step", "trial", "plain"))


def for_scene(rule: SceneRule) -> SceneRule:
    """Call `rule(scene)` once."""
    SCENE_RULES.append(rule)
    return rule


def _adding(rules: dict[Any, list[Rule]], keys: Iterable[Any]) -> Callable[[R], R]:
    def add(rule: R) -> R:
        for key in keys:
            rules.setdefault(key, []).append(rule)
        return rule

    return add
