"""Runs the built-in rules."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module

from kgen.checking import rules
from kgen.checking.registry import OBJECT_RULES, POD_RULES, SCENE_RULES
from kgen.checking.scene import Scene
from kgen.findings import Problem


def run_rules(scene: Scene) -> list[Problem]:
    _load_rules()
    problems: list[Problem] = []
    for (group, kind), object_rules in OBJECT_RULES.items():
        for obj in scene.of_kind(group, kind):
            for rule in () if obj.external else object_rules:
                problems += rule(obj, scene)
    for pod in scene.pods:
        for rule in POD_RULES.get(pod.role, ()):
            problems += rule(pod, scene)
    for scene_rule in SCENE_RULES:
        problems += scene_rule(scene)
    return problems


@cache
def _load_rules() -> None:
    for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        import_module(module.name)
