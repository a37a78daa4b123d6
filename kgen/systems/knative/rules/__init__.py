"""What Knative drops or refuses in the Service that KServe writes for a component."""

from __future__ import annotations

from kgen.core.state import DesiredState
from kgen.core.workloads import Pod
from kgen.systems.kserve.pods.components import ComponentPod


def on_knative(pod: Pod) -> bool:
    return isinstance(pod, ComponentPod) and pod.mode == "knative"


def knative_pods(state: DesiredState) -> list[ComponentPod]:
    return [pod for pod in state.pods if isinstance(pod, ComponentPod) and pod.mode == "knative"]
