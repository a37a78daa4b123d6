"""Pods that restart, and the GPUs that they need meanwhile."""

from __future__ import annotations

from math import ceil

from kgen import names
from kgen.diffing.changes import Level
from kgen.diffing.compare import Field
from kgen.diffing.pairs import Pair
from kgen.objects import Object, dig, text
from kgen.pods.collect import pods_of
from kgen.pods.kserve import COMPONENTS, ComponentPod, is_service
from kgen.quantity import ZERO, Quantity
from kgen.words import counted

# Fields of a component that are not in its pods' template. Knative keeps even the replicas in a revision.
_BESIDE_THE_POD = {
    "knative": ("canaryTrafficPercent",),
    "standard": (
        "minReplicas",
        "maxReplicas",
        "scaleMetric",
        "scaleMetricType",
        "scaleTarget",
        "autoScaling",
        "timeout",
        "deploymentStrategy",
    ),
}
_SURGE = 0.25  # a Deployment's default


def gpus(amounts: dict[str, Quantity]) -> Quantity:
    """Every extended resource but network devices."""
    return sum(
        (
            amount
            for name, amount in amounts.items()
            if names.is_extended_resource(name) and not name.startswith("rdma/") and not name.endswith("/efa")
        ),
        ZERO,
    )


def explain_rollout(pair: Pair, default_mode: str) -> None:
    if pair.action == "delete" and pair.before and is_service(Object(pair.before, {})):
        pair.say(Level.DISRUPTS, "its pods stop, and its URL no longer answers")
    if pair.action != "update" or not pair.after:
        return
    for pod in pods_of([pair.after], default_mode):
        if isinstance(pod, ComponentPod):
            if dig(pair.before, "spec", pod.component) and any(_restarts(pod, field) for field in pair.fields):
                pair.say(Level.DISRUPTS, f"the pods of {pod.what} will restart{_meanwhile(pod)}")
                pair.extra_pods.append((pod, _surge(pod)))
        elif pair.identity.group == "apps" and any(field.keys[:2] == ("spec", "template") for field in pair.fields):
            pair.say(Level.DISRUPTS, "its pods will restart")


def _restarts(pod: ComponentPod, field: Field) -> bool:
    """KServe copies a service's labels and annotations to the pods of all its components."""
    match field.keys:
        case ("spec", component, key, *_) if component in COMPONENTS:
            return component == pod.component and key not in _BESIDE_THE_POD.get(pod.mode, ())
    return field.keys[0] == "metadata"


def _meanwhile(pod: ComponentPod) -> str:
    extra = gpus(pod.requests) * _surge(pod)
    if not extra:
        return ""
    queue = f" in the queue {pod.queue}" if pod.queue else ""
    return f"; the rollout needs {counted(ceil(float(extra)), 'more GPU')}{queue} while the old pods still run"


def _surge(pod: ComponentPod) -> int:
    """How many new pods run beside the old ones, at the least replicas."""
    replicas = max(pod.replicas[0], 1)
    if pod.mode == "knative":
        return replicas
    if text(pod.fields, "deploymentStrategy", "type") == "Recreate":
        return 0
    surge = dig(pod.fields, "deploymentStrategy", "rollingUpdate", "maxSurge")
    if isinstance(surge, str) and surge.removesuffix("%").isdecimal():
        return ceil(replicas * int(surge.removesuffix("%")) / 100)
    return surge if isinstance(surge, int) else ceil(replicas * _SURGE)
