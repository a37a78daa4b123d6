"""Most pods lack most fields, so a rule about some of them is called only with the pods that have one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from kgen.checking.registry import for_scene
from kgen.checking.scene import Scene
from kgen.findings import Problem
from kgen.pods import Pod
from kgen.pods.kserve import ComponentPod

R = TypeVar("R", bound=Callable[[Any, Scene], Iterable[Problem]])


def for_pods_having(*fields: str, only: Callable[[Pod], bool] | None = None) -> Callable[[R], R]:
    """Call `rule(pod, scene)` with each pod that has any of these in its spec, a container or its component."""

    def add(rule: R) -> R:
        def run(scene: Scene) -> Iterator[Problem]:
            for keys, pods in scene.derived(_by_keys).items():
                for pod in () if keys.isdisjoint(fields) else filter(only, pods):
                    yield from rule(pod, scene)

        for_scene(run)
        return rule

    return add


def is_component(pod: Pod) -> bool:
    return pod.role == "component"


def on_knative(pod: Pod) -> bool:
    return isinstance(pod, ComponentPod) and pod.mode == "knative"


def _by_keys(scene: Scene) -> dict[frozenset[str], list[Pod]]:
    groups = defaultdict(list)
    for pod in scene.pods:
        keys = [*pod.spec, *pod.fields] if isinstance(pod, ComponentPod) else [*pod.spec]
        for container in pod.containers:
            keys += container.fields
        groups[frozenset(keys)].append(pod)
    return groups
