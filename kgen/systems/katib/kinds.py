"""Katib's kinds."""

from __future__ import annotations

from kgen.core.kinds import Frozen, Kind, Wave
from kgen.core.objects import Json, mapping, sequence, text
from kgen.systems.katib import NEWEST
from kgen.systems.katib.trials import COUNTS, DEFAULT_PARALLEL, GROUP, defaults_for, trial_workloads


def _experiment(body: Json, api_version: str) -> Json:
    """Without what Katib's webhook adds: the trial's conditions and labels, and each metric's strategy."""
    spec = mapping(body, "spec")
    if template := mapping(spec, "trialTemplate"):
        added = defaults_for(text(template, "trialSpec", "kind"), NEWEST)
        spec = spec | {"trialTemplate": {key: value for key, value in template.items() if value != added.get(key)}}
    if strategies := sequence(spec, "objective", "metricStrategies"):
        default = {"minimize": "min", "maximize": "max"}.get(text(spec, "objective", "type"))
        chosen = [each for each in strategies if text(each, "value") != default]
        spec = spec | {"objective": spec["objective"] | {"metricStrategies": chosen}}
    return body | {"spec": spec} if spec else body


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
        },
        canonical=_experiment,
    )
}
