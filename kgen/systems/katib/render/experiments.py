"""`experiments` as Katib's Experiments."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from hashlib import sha256

from kgen.core.findings import KeyPath, Place, Problem, warning
from kgen.core.objects import Json, Object, Origins, compact, mapping
from kgen.engine.render.context import Context
from kgen.engine.render.images import containers_in
from kgen.systems.katib.model import AlgorithmFields, Collector, Counts, Experiment, Objective, ParameterFields
from kgen.systems.katib.render.command import pasteable
from kgen.systems.katib.render.trial import trial_template
from kgen.systems.katib.trials import COUNTS, DEFAULT_PARALLEL, GROUP, JOB, LONGEST_NAME

_HASH = 8
_WHOLE = re.compile(r"[-+]?[0-9]+")
_UP_TO_ONE: dict[tuple[str | None, str | None], str] = {("0", "1"): "0 and 1", ("-1", "1"): "-1, 0 and 1"}
_SOURCE = ("spec", "metricsCollectorSpec", "source")
# Paths in an Experiment, and the keys that they come from.
_KEYS: dict[KeyPath, KeyPath] = {
    ("spec",): (),
    ("spec", "objective", "additionalMetricNames"): ("objective", "record"),
    ("spec", "parameters"): ("search",),
    ("spec", "maxTrialCount"): ("trials", "max"),
    ("spec", "parallelTrialCount"): ("trials", "parallel"),
    ("spec", "maxFailedTrialCount"): ("trials", "maxFailed"),
    ("spec", "resumePolicy"): ("resume",),
    ("spec", "metricsCollectorSpec"): ("collector",),
    ("spec", "metricsCollectorSpec", "collector"): ("collector",),
    (*_SOURCE, "fileSystemPath"): ("collector",),
    (*_SOURCE, "filter"): ("collector", "filters"),
    (*_SOURCE, "filter", "metricsFormat"): ("collector", "filters"),
}


def render_experiments(ctx: Context) -> None:
    for key, experiment in ctx.config.experiments.items():
        obj = _experiment(ctx, experiment, ("experiments", key))
        ctx.images.pin(containers_in(mapping(obj.body, *JOB)))  # before the name: a new digest is a new spec
        _name_by_content(obj)
        ctx.objects.append(obj)


def _experiment(ctx: Context, experiment: Experiment, at: KeyPath) -> Object:
    namespace = experiment.namespace or ctx.config.namespace
    template, origins = trial_template(ctx, experiment, at, namespace)
    spec = {
        "objective": _objective(experiment.objective),
        "algorithm": _algorithm(experiment.algorithm),
        "earlyStopping": experiment.early_stopping and _algorithm(experiment.early_stopping),
        **_counts(experiment.trials),
        "resumePolicy": None if experiment.resume == "Never" else experiment.resume,
        "parameters": [_parameter(name, each) for name, each in sorted(experiment.search.items())],
        "metricsCollectorSpec": _collector(experiment.collector),
        "trialTemplate": template,
    }
    origins |= _origins(experiment, at)
    ctx.problems += _fractions_left_out(experiment, at)
    fields = {"spec": compact(spec)}
    return ctx.make(f"{GROUP}/v1beta1", "Experiment", experiment, at, fields, origins, namespace=namespace)


def _origins(experiment: Experiment, at: KeyPath) -> Origins:
    direction = "minimize" if experiment.objective.maximize is None else "maximize"
    keys = _KEYS | {("spec", "objective", "objectiveMetricName"): ("objective", direction)}
    for index, name in enumerate(sorted(experiment.search)):
        path = ("spec", "parameters", index)
        keys[path] = keys[*path, "feasibleSpace"] = ("search", name)
        keys[*path, "feasibleSpace", "list"] = ("search", name, "values")
    for field, algorithm in (("algorithm", experiment.algorithm), ("earlyStopping", experiment.early_stopping)):
        keys["spec", field, "algorithmName"] = (field, "name")
        keys["spec", field, "algorithmSettings"] = (field, "settings")
        for index, name in enumerate(sorted(algorithm.settings) if algorithm else ()):
            keys["spec", field, "algorithmSettings", index] = (field, "settings", name)
    return {path: (*at, *key) for path, key in keys.items()}


def _objective(objective: Objective) -> Json:
    fields = {
        "type": "minimize" if objective.maximize is None else "maximize",
        "objectiveMetricName": objective.maximize or objective.minimize,
        "goal": objective.goal,
        "additionalMetricNames": list(objective.record),
    }
    return compact(fields)


def _algorithm(algorithm: AlgorithmFields) -> Json:
    settings = [{"name": name, "value": value} for name, value in sorted(algorithm.settings.items())]
    return compact({"algorithmName": algorithm.name, "algorithmSettings": settings})


def _counts(counts: Counts) -> Json:
    parallel = counts.parallel or min(DEFAULT_PARALLEL, counts.max or DEFAULT_PARALLEL)
    return dict(zip(COUNTS, (counts.max, parallel, counts.max_failed), strict=True))


def _parameter(name: str, parameter: ParameterFields) -> Json:
    numbers = compact({"min": parameter.min, "max": parameter.max, "step": parameter.step})
    if parameter.values or not numbers:
        implied = "categorical"
    else:
        implied = "int" if all(map(_WHOLE.fullmatch, numbers.values())) else "double"
    space = numbers | {"list": list(map(pasteable, parameter.values)), "distribution": parameter.distribution}
    return {"name": name, "parameterType": parameter.type or implied, "feasibleSpace": compact(space)}


def _fractions_left_out(experiment: Experiment, at: KeyPath) -> Iterator[Problem]:
    """A range of whole numbers that ends at 1 is far more often a rate or a weight than a switch."""
    for name, each in experiment.search.items():
        if (tried := _UP_TO_ONE.get((each.min, each.max))) and not (each.type or each.step or each.values):
            message = f"{name} is written in whole numbers, so the search tries only {tried}"
            help = "write max: 1.0 for the fractions between, or add type: int"
            yield warning("katib/range-has-no-fractions", Place((*at, "search", name), key=True), message, help)


def _collector(collector: Collector) -> Json:
    kind = collector.path and ("File" if collector.kind == "File" else "Directory")
    source = {
        "fileSystemPath": compact({"kind": kind, "path": collector.path, "format": collector.format}),
        "filter": compact({"metricsFormat": list(collector.filters)}),
    }
    return compact({"collector": {"kind": collector.kind}, "source": compact(source)})


def _name_by_content(obj: Object) -> None:
    """Katib refuses every edit of a spec but its counts, so any other edit must make a new object."""
    frozen = {key: value for key, value in mapping(obj.body, "spec").items() if key not in COUNTS}
    digest = sha256(json.dumps([obj.name, frozen], sort_keys=True).encode()).hexdigest()
    name = f"{obj.name[: LONGEST_NAME - _HASH - 1].rstrip('-.')}-{digest[:_HASH]}"
    obj.body["metadata"] = obj.body["metadata"] | {"name": name}
