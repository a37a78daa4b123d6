"""What Knative drops or refuses in the Service that KServe writes for a component."""

from __future__ import annotations

from kgen.core.scene import Scene
from kgen.core.workloads import Pod
from kgen.pods.kserve import ComponentPod


def on_knative(pod: Pod) -> bool:
    return isinstance(pod, ComponentPod) and pod.mode == "knative"


def knative_pods(scene: Scene) -> list[ComponentPod]:
    return [pod for pod in scene.pods if isinstance(pod, ComponentPod) and pod.mode == "knative"]
