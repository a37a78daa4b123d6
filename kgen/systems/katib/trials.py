"""The pods of a Katib Experiment's trials."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from kgen.core.findings import KeyPath, Place
from kgen.core.objects import Json, Object, Part, dig, entries, mapping, text
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod, Workload, pod_set
from kgen.source.manifests import read_manifests

GROUP = "kubeflow.org"
TEMPLATE = ("spec", "trialTemplate")
JOB = (*TEMPLATE, "trialSpec")
COLLECTOR = ("spec", "metricsCollectorSpec", "collector")
COUNTS = ("maxTrialCount", "parallelTrialCount", "maxFailedTrialCount")  # all that Katib lets an edit change
DEFAULT_PARALLEL = 3
LONGEST_NAME = 40
PLACEHOLDER = re.compile(r"\$\{trialParameters\.([^{}]+)\}")
# With these collectors, Katib joins the trial's command with spaces and hands it to a shell.
WRAPPING = ("StdOut", "File", "TensorFlowEvent")

ConfigMaps = Mapping[tuple[str, str], Object]


class Job(NamedTuple):
    """What an Experiment makes for each trial, with its placeholders still in it."""

    body: Json
    at: Callable[..., Place]


def is_experiment(obj: Object) -> bool:
    return obj.kind == "Experiment" and obj.group == GROUP


def placeholder(name: str) -> str:
    return f"${{trialParameters.{name}}}"


def collector_kind(experiment: Object) -> str:
    return "StdOut" if dig(experiment.body, *COLLECTOR) is None else text(experiment.body, *COLLECTOR, "kind")


def config_maps(state: DesiredState) -> ConfigMaps:
    """For `state.derived`."""
    return {(obj.namespace, obj.name): obj for obj in state.of_kind("", "ConfigMap")}


def job_of(experiment: Object, config_maps: ConfigMaps) -> Job | None:
    """The inline template, or else one in a ConfigMap that is at hand and can be read."""
    if isinstance(body := dig(experiment.body, *JOB), dict):
        return Job(body, lambda *path: experiment.at(*JOB, *path))
    named = mapping(experiment.body, *TEMPLATE, "configMap")
    holder, key = config_maps.get((text(named, "configMapNamespace"), text(named, "configMapName"))), "templatePath"
    if holder is None:
        return None
    found, _ = read_manifests(text(holder.body, "data", text(named, key)), holder.name)
    return Job(found[0].body, lambda *_: holder.at("data", text(named, key))) if found else None


def pod_templates(job: Json) -> Iterator[tuple[KeyPath, int]]:
    """Where a Job or one of the Training Operator's jobs has pod templates, and how many pods each makes."""
    counts: dict[KeyPath, Any] = {}
    if job.get("kind") == "Job" and job.get("apiVersion") == "batch/v1":
        counts["spec", "template"] = dig(job, "spec", "parallelism")
    for field in mapping(job, "spec"):
        for role in mapping(job, "spec", field) if field.endswith("ReplicaSpecs") else ():
            counts["spec", field, role, "template"] = dig(job, "spec", field, role, "replicas")
    return ((root, count if type(count) is int else 1) for root, count in counts.items())


def trial_workloads(experiment: Object, state: DesiredState) -> Iterator[Workload]:
    """Those of a trial that gets the first value of each parameter.

    The collector is left out: it is added when a pod is created, so no Job's quota counts it.
    """
    if not (job := job_of(experiment, state.derived(config_maps))):
        return
    trial = Part(_filled(job.body, _first_values(experiment)), experiment, job.at)
    trial.body["metadata"]["namespace"] = experiment.namespace
    entry = None if experiment.source else state.config.experiments.get(str(dig(list(experiment.origins[()]), 1)))
    for workload in list(state.workloads_of(trial)) or _of_replica_specs(trial):
        for pod in workload.pods:
            pod.what, pod.title = f"the trial's {pod.name}" if pod.name else "the trial", f"{experiment.name} trial"
            pod.role, pod.restart_policies, pod.count_at = "trial", (), pod.at()
            pod.platforms = entry.trial.platform if entry else ()
        workload.lasting = False
        yield workload


def trial_pods(state: DesiredState) -> Iterator[tuple[Object, Pod]]:
    """Each with its Experiment."""
    for workload in state.workloads:
        if isinstance(workload.obj, Part) and is_experiment(workload.obj.whole):
            yield from ((workload.obj.whole, pod) for pod in workload.pods)


def _of_replica_specs(job: Object) -> list[Workload]:
    pods = [pod_set(job, root, str(root[2]), count) for root, count in pod_templates(job.body)]
    return [Workload(job, pods, (f"{GROUP}/{job.kind.lower()}",))]


def _first_values(experiment: Object) -> dict[str, str]:
    spaces = {
        text(each, "name"): each.get("feasibleSpace") for _, each in entries(experiment.body, "spec", "parameters")
    }
    used = entries(experiment.body, *TEMPLATE, "trialParameters")
    chosen = {text(each, "name"): spaces.get(text(each, "reference")) for _, each in used}
    return {name: text(space, "list", 0) or text(space, "min") for name, space in chosen.items()}


def _filled(value: Any, values: dict[str, str]) -> Any:
    """With placeholders replaced, but for those in images: no one value stands for all of them."""
    if isinstance(value, dict):
        return {key: item if key == "image" else _filled(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    return PLACEHOLDER.sub(lambda match: values.get(match[1]) or "1", value) if isinstance(value, str) else value
