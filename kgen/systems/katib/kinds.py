"""Katib's kinds."""

from __future__ import annotations

from kgen.core.kinds import Frozen, Kind, Wave
from kgen.core.objects import Json, sequence, text
from kgen.systems.katib.trials import COUNTS, DEFAULT_PARALLEL, GROUP, trial_workloads


def _experiment(body: Json, api_version: str) -> Json:
    """Katib's webhook gives each metric that has no strategy the objective's own direction."""
    if not (strategies := sequence(body, "spec", "objective", "metricStrategies")):
        return body
    objective = body["spec"]["objective"]
    default = {"minimize": "min", "maximize": "max"}.get(text(objective, "type"))
    chosen = [each for each in strategies if text(each, "value") != default]
    return body | {"spec": body["spec"] | {"objective": objective | {"metricStrategies": chosen}}}


KINDS = {
    (GROUP, "Experiment"): Kind(
        trial_workloads,
        Wave.EXPERIMENTS,
        holds="its trials and their results",
        frozen=(Frozen(("spec",), "save its results", but=tuple(f"spec.{count}" for count in COUNTS)),),
        defaults={
            "spec": {"parallelTrialCount": DEFAULT_PARALLEL, "resumePolicy": "Never"},
            "feasibleSpace": {"distribution": "uniform"},
            "fileSystemPath": {"format": "TEXT"},
            "trialTemplate": {
                "successCondition": 'status.conditions.#(type=="Complete")#|#(status=="True")#',
                "failureCondition": 'status.conditions.#(type=="Failed")#|#(status=="True")#',
            },
        },
        canonical=_experiment,
    )
}
