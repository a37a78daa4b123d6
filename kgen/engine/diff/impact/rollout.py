"""Pods that restart, and the GPUs that they need meanwhile."""

from __future__ import annotations

from math import ceil

from kgen.core import names
from kgen.core.quantity import ZERO, Quantity
from kgen.core.systems import kind_of
from kgen.core.words import counted, listing
from kgen.core.workloads import Pod
from kgen.engine.diff.changes import Level
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.pairs import Pair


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


def explain_rollout(pair: Pair, comparison: Comparison) -> None:
    if pair.action not in ("update", "delete") or not kind_of(*pair.kind).workloads:
        return
    before = comparison.before.run_by(pair)
    if not pair.after and any(workload.lasting for workload in before):
        pair.say(Level.DISRUPTS, "its pods stop, and what they serve no longer answers")
    running = {pod.what for workload in before for pod in workload.pods if pod.count}
    for workload in comparison.after.run_by(pair):
        edited = (pod for pod in workload.pods if any(pod.restarts_for(field.keys) for field in pair.fields))
        if restarting := [pod for pod in edited if pod.what in running]:
            pair.extra_pods += (extra := [(pod, workload.surge * pod.count) for pod in workload.pods])
            what = listing(pod.what for pod in restarting)
            pair.say(Level.DISRUPTS, f"the pods of {what} will restart{_meanwhile(extra, restarting[0].queue)}")


def _meanwhile(pods: list[tuple[Pod, int]], queue: str) -> str:
    """A new gang comes whole, whichever of its pods changed."""
    if not (extra := sum((gpus(pod.requests) * count for pod, count in pods), ZERO)):
        return ""
    queue = queue and f" in the queue {queue}"
    return f"; the rollout needs {counted(ceil(float(extra)), 'more GPU')}{queue} while the old pods still run"
