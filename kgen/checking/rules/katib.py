"""Katib's rules are in kgen/checking/katib, and are loaded only when there is an Experiment."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.checking.registry import for_objects, for_scene
from kgen.core.scene import Scene
from kgen.findings import Problem
from kgen.objects import Object
from kgen.pods.katib import trial_pods


@for_objects("kubeflow.org", "Experiment")
def experiment_runs(obj: Object, scene: Scene) -> Iterator[Problem]:
    from kgen.checking.katib import algorithms, collector, experiment, images, search, shape, template

    misshapen = list(shape.check(obj))
    yield from misshapen
    if not any(problem.severity == "error" for problem in misshapen):  # the rest rely on each field's type
        for module in (experiment, search, algorithms, collector, template, images):
            yield from module.check(obj, scene)


@for_scene
def collector_runs_beside_trial(scene: Scene) -> Iterator[Problem]:
    for experiment, pod in trial_pods(scene):
        from kgen.checking.katib.images import check_collector

        yield from check_collector(experiment, pod, scene)
