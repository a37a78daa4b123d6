"""Runs the built-in rules."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module

from kgen.checking import rules
from kgen.checking.registry import OBJECT_RULES, POD_RULES, SCENE_RULES
from kgen.core.scene import Scene
from kgen.core.workloads import Pod
from kgen.findings import Problem


def run_rules(scene: Scene) -> list[Problem]:
    _load_rules()
    problems: list[Problem] = []
    for (group, kind), object_rules in OBJECT_RULES.items():
        for obj in scene.of_kind(group, kind):
            for rule in () if obj.external else object_rules:
                problems += rule(obj, scene)
    for (cls, fields), pods in _alike(scene.pods).items():
        for rule, of, having, only in POD_RULES:
            if issubclass(cls, of) and not (having and fields.isdisjoint(having)):
                for pod in filter(only, pods):
                    problems += rule(pod, scene)
    for scene_rule in SCENE_RULES:
        problems += scene_rule(scene)
    return problems


def _alike(pods: list[Pod]) -> dict[tuple[type[Pod], frozenset[str]], list[Pod]]:
    """By their class, and the fields that they have in their spec, in a container or beside those."""
    groups: dict[tuple[type[Pod], frozenset[str]], list[Pod]] = {}
    for pod in pods:
        fields = [*pod.spec, *pod.own_fields]
        for container in pod.containers:
            fields += container.fields
        groups.setdefault((type(pod), frozenset(fields)), []).append(pod)
    return groups


@cache
def _load_rules() -> None:
    for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        import_module(module.name)
