"""What Knative drops or refuses in the Service that KServe writes for a component."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain

from kgen.checking.registry import for_scene
from kgen.checking.scene import Scene
from kgen.findings import Problem
from kgen.pods.kserve import ComponentPod

PodRule = Callable[[ComponentPod], Iterable[Problem]]


def knative_pods(scene: Scene) -> list[ComponentPod]:
    return [pod for pod in scene.pods if isinstance(pod, ComponentPod) and pod.mode == "knative"]


def for_knative_pods(rule: PodRule) -> PodRule:
    """Call `rule(pod)` with each component that runs on Knative."""
    for_scene(lambda scene: chain.from_iterable(map(rule, scene.derived(knative_pods))))
    return rule
