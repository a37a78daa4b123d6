"""Which of Katib's rules run, and in what order."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects, for_state
from kgen.systems.katib.rules import algorithms, collector, experiment, images, search, shape, template
from kgen.systems.katib.rules.images import check_collector
from kgen.systems.katib.trials import trial_pods


@for_objects("kubeflow.org", "Experiment")
def experiment_runs(obj: Object, state: DesiredState) -> Iterator[Problem]:
    misshapen = list(shape.check(obj))
    yield from misshapen
    if not any(problem.severity == "error" for problem in misshapen):  # the rest rely on each field's type
        for module in (experiment, search, algorithms, collector, template, images):
            yield from module.check(obj, state)


@for_state
def collector_runs_beside_trial(state: DesiredState) -> Iterator[Problem]:
    for obj, pod in trial_pods(state):
        yield from check_collector(obj, pod, state)
