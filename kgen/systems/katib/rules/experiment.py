"""An Experiment's name, namespace, counts and objective."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Problem, error, note, warning
from kgen.core.objects import Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.words import suggest
from kgen.engine.check.wording import as_key, spelling
from kgen.systems.katib.rules.installed import first_places, namespaces
from kgen.systems.katib.trials import COUNTS, DEFAULT_PARALLEL, LONGEST_NAME

INJECTION = "katib.kubeflow.org/metrics-collector-injection"
_POLICIES = ("Never", "LongRunning", "FromVolume")
_STRATEGIES = ("min", "max", "latest")
_ENDING = ("grid", "hyperband", "darts")  # algorithms that run out of values to try


def check(obj: Object, state: DesiredState) -> Iterator[Problem]:
    yield from _name(obj)
    yield from _namespace(obj, state)
    yield from _counts(obj)
    yield from _objective(obj)
    if (policy := text(obj.body, "spec", "resumePolicy")) not in ("", *_POLICIES):
        message = f"{policy} is no resumePolicy"
        yield error("katib/invalid-resume-policy", obj.at("spec", "resumePolicy"), message, suggest(policy, _POLICIES))
    if names.QUEUE_LABEL in mapping(obj.body, "metadata", "labels"):
        at = obj.at("metadata", "labels", names.QUEUE_LABEL)
        message = (
            "Katib copies an Experiment's labels to the algorithm's pod, which Kueue may queue, and not to the Job"
        )
        help = spelling(at, "remove it, and set trial.queue", "move it to trialSpec.metadata.labels")
        yield warning("katib/queue-on-experiment", at, message, help)


def _name(obj: Object) -> Iterator[Problem]:
    """The webhook looks at the first letter and the length. The rest fails later, as the name of a Service."""
    at = obj.at("metadata", "name") if obj.source else as_key(obj.at())
    service = f"{obj.name}-{text(obj.body, 'spec', 'algorithm', 'algorithmName') or 'x'}"
    help = f"use at most {LONGEST_NAME} lower-case letters, digits and -, starting with a letter"
    if obj.name and (len(obj.name) > LONGEST_NAME or not obj.name[0].isalpha() or not names.is_dns_label(obj.name)):
        yield error("katib/invalid-name", at, f"Katib cannot run an Experiment named {obj.name}", help)
    elif obj.name and len(service) > 63:
        message = f"Katib would name the algorithm's Service {service}, which is longer than 63 characters"
        yield error("katib/invalid-name", at, message, "shorten the name of the experiment or of its algorithm")


def _namespace(obj: Object, state: DesiredState) -> Iterator[Problem]:
    at = state.derived(first_places)[obj.namespace]
    namespace = state.derived(namespaces).get(obj.namespace)
    if namespace is None:
        which = f"the namespace {obj.namespace}" if obj.namespace else "the Experiment's namespace"
        message = f"not checked: whether {which} has the label {INJECTION}=enabled, which Katib requires"
        ours = "make sure that it has, or add it under `namespaces` with that label"
        yield note("katib/not-checked", at, message, spelling(at, ours, "check its Namespace together with this file"))
    elif text(namespace.body, "metadata", "labels", INJECTION) != "enabled":
        message = f"Katib refuses Experiments in {obj.namespace}, which lacks the label {INJECTION}=enabled"
        help = f"add to the namespace labels: {{{INJECTION}: enabled}}"
        yield error("katib/namespace-not-enabled", at, message, help, ("the namespace is", namespace.at()))


def _counts(obj: Object) -> Iterator[Problem]:
    spec = mapping(obj.body, "spec")
    most = spec.get("maxTrialCount")
    for field, least in zip(COUNTS, (1, 1, 0), strict=True):
        at = obj.at("spec", field)
        count = spec.get(field)
        name, top = spelling(at, f"trials.{at.path[-1]}", field), spelling(at, "trials.max", "maxTrialCount")
        if count is not None and count < least:
            yield error("katib/invalid-count", at, f"{name} is {count}", f"write {least} or more")
        elif count is not None and most is not None and 0 < most < count:
            message = f"{name} is {count}, which is above the {most} of {top}"
            yield error("katib/invalid-count", at, message, f"write {most} or less, or raise {top}")
    if spec.get("parallelTrialCount") is None and most is not None and 0 < most < DEFAULT_PARALLEL:
        message = f"maxTrialCount is {most}, which is below the default parallelTrialCount of {DEFAULT_PARALLEL}"
        yield error("katib/invalid-count", obj.at("spec", "maxTrialCount"), message, f"add parallelTrialCount: {most}")
    ends = dig(spec, "objective", "goal") is not None or text(spec, "algorithm", "algorithmName") in _ENDING
    if spec and most is None and not ends:
        at = as_key(obj.at("spec"))
        help = spelling(at, "set `trials`, or objective.goal", "set maxTrialCount, or objective.goal")
        yield warning("katib/never-ends", at, "nothing ends this search, so it runs until it is deleted", help)


def _objective(obj: Object) -> Iterator[Problem]:
    path = ("spec", "objective")
    objective = mapping(obj.body, *path)
    metric = text(objective, "objectiveMetricName")
    if objective.get("type") not in ("minimize", "maximize"):
        help = "set objective.type to minimize or maximize"
        yield error("katib/invalid-objective", obj.at(*path, "type"), "the objective has no valid type", help)
    if not metric:
        yield error("katib/invalid-objective", obj.at(*path), "the objective has no metric", "name the metric")
    elif metric in sequence(objective, "additionalMetricNames"):
        message = f"{metric} is the objective's metric, so Katib refuses it among the further ones"
        yield error("katib/invalid-objective", obj.at(*path, "additionalMetricNames"), message, "remove it here")
    for index, strategy in entries(objective, "metricStrategies"):
        if (value := text(strategy, "value")) not in _STRATEGIES:
            at, message = obj.at(*path, "metricStrategies", index), f"{value!r} is no way to take a metric's value"
            yield warning("katib/invalid-objective", at, message, suggest(value, _STRATEGIES))
