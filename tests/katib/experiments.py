"""An experiment to vary, in the short form and as a plain manifest."""

import json

from kgen.build import Build, check_manifests
from kgen.core.objects import Object
from kgen.source.discovery import Environment

LR = "--lr=${trialParameters.lr}"
IMAGE = "registry.example.com/train:1"
INJECTION = {"katib.kubeflow.org/metrics-collector-injection": "enabled"}


def short(trial=(), **keys):
    return {
        "objective": {"maximize": "accuracy"},
        "search": {"lr": {"min": 0.01, "max": 0.1}},
        "trials": 10,
        "trial": {"image": IMAGE, "command": ["train", LR], **dict(trial)},
        **keys,
    }


def write(project, experiment, key="tune", **top):
    data = {"apiVersion": "kgen/v1", "namespace": "ml", **top, "experiments": {key: experiment} if experiment else {}}
    return project.write("environments/demo/kgen.yaml", json.dumps(data, indent=1, ensure_ascii=False).encode())


def build(project, experiment, key="tune", **top):
    return Build(Environment.at(write(project, experiment, key, **top)))


def body(project, experiment, key="tune", **top):
    """The rendered Experiment. The input must have no error."""
    done = build(project, experiment, key, **top)
    assert done.ok, done.findings
    return next(obj.body for obj in done.objects if obj.kind == "Experiment")


def job(experiment):
    return experiment["spec"]["trialTemplate"]["trialSpec"]


def pod(experiment):
    return job(experiment)["spec"]["template"]["spec"]


def faults(findings):
    return sorted((each.severity, each.code) for each in findings if each.severity != "note")


def plain():
    container = {"name": "main", "image": IMAGE, "command": ["train", LR]}
    template = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    return {
        "apiVersion": "kubeflow.org/v1beta1",
        "kind": "Experiment",
        "metadata": {"name": "tune", "namespace": "ml"},
        "spec": {
            "objective": {"type": "maximize", "objectiveMetricName": "accuracy"},
            "algorithm": {"algorithmName": "random"},
            "maxTrialCount": 10,
            "parameters": [{"name": "lr", "parameterType": "double", "feasibleSpace": {"min": "0.1", "max": "0.5"}}],
            "trialTemplate": {
                "primaryContainerName": "main",
                "trialParameters": [{"name": "lr", "reference": "lr"}],
                "trialSpec": {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": template}},
            },
        },
    }


def changed(changes):
    """The plain Experiment with values set at dotted paths. T, J, P and C are its template, job, pod and container."""
    roots = {"T": "spec.trialTemplate"}
    roots["J"] = f"{roots['T']}.trialSpec"
    roots["P"] = f"{roots['J']}.spec.template.spec"
    roots["C"] = f"{roots['P']}.containers.0"
    experiment = plain()
    for dotted, value in changes.items():
        first, dot, rest = dotted.partition(".")
        *path, last = (
            int(part) if part.isdigit() else part for part in f"{roots.get(first, first)}{dot}{rest}".split(".")
        )
        holder = experiment
        for part in path:
            holder = holder[part] if isinstance(part, int) else holder.setdefault(part, {})
        if value is None:
            holder.pop(last)
        else:
            holder[last] = value
    return experiment


def checked(*bodies):
    return check_manifests([Object(each, {(): ()}) for each in bodies], [])
