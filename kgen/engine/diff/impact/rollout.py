"""Pods that restart, and the GPUs that they need meanwhile."""

from __future__ import annotations

from math import ceil

from kgen.core import names
from kgen.core.objects import Object
from kgen.core.quantity import ZERO, Quantity
from kgen.core.state import DesiredState
from kgen.core.words import counted
from kgen.core.workloads import Pod
from kgen.engine.diff.changes import Level
from kgen.engine.diff.pairs import Pair
from kgen.model.config import Config
from kgen.systems.kserve.pods.components import is_service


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


def explain_rollout(pair: Pair, config: Config) -> None:
    if pair.action == "delete" and pair.before and is_service(Object(pair.before, {})):
        pair.say(Level.DISRUPTS, "its pods stop, and its URL no longer answers")
    if pair.action != "update" or not pair.before or not pair.after:
        return
    running = {pod.root[:2] for pod in DesiredState([Object(pair.before, {(): ()})], config).pods}
    for pod in DesiredState([pair.after], config).pods:
        if pod.root[:2] in running and any(pod.restarts_for(field.keys) for field in pair.fields):
            extra = pod.workload.surge * pod.count
            pair.say(Level.DISRUPTS, f"the pods of {pod.what} will restart{_meanwhile(pod, extra)}")
            pair.extra_pods.append((pod, extra))


def _meanwhile(pod: Pod, count: int) -> str:
    if not (extra := gpus(pod.requests) * count):
        return ""
    queue = f" in the queue {pod.queue}" if pod.queue else ""
    return f"; the rollout needs {counted(ceil(float(extra)), 'more GPU')}{queue} while the old pods still run"
