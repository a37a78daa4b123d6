"""Kueue in a diff."""

from kgen.engine.diff.comparison import Comparison
from kgen.systems.kueue import GROUP
from kgen.systems.kueue.impact.frozen import explain_workload
from kgen.systems.kueue.impact.queues import explain_queue

UNSYNCED = {(GROUP, "Workload")}


def explain(comparison: Comparison) -> None:
    for pair in comparison.pairs:
        if pair.action and pair.kind in ((GROUP, "ClusterQueue"), (GROUP, "LocalQueue")):
            explain_queue(pair, comparison)
        elif pair.fields:
            explain_workload(pair, comparison)
