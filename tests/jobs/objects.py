"""A sound object of each kind of training job, and ways to vary and check one."""

import json

from kgen.build import check_manifests
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.model.validate import validate
from kgen.systems.training_operator.kinds import FRAMEWORKS

QUEUE = {"kueue.x-k8s.io/queue-name": "q"}
STEP = "trainer.kubeflow.org/trainjob-ancestor-step"


def pod(name="main"):
    resources = {"limits": {"cpu": 1, "memory": "1Gi"}}
    return {"spec": {"containers": [{"name": name, "image": "example.com/train:1", "resources": resources}]}}


def made(api_version, kind, spec, name="train"):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "ml"}, "spec": spec}


def replicated(name, step=None, container="main", **spec):
    labels = {"metadata": {"labels": {STEP: step}}} if step else {}
    return {"name": name, "template": {**labels, "spec": {**spec, "template": pod(container)}}}


def job_set():
    jobs = [replicated("driver"), replicated("workers", parallelism=4, completions=4) | {"replicas": 2}]
    return made("jobset.x-k8s.io/v1alpha2", "JobSet", {"replicatedJobs": jobs})


def training(kind="PyTorchJob"):
    field, container, roles, _ = FRAMEWORKS[kind]
    counts = {role: count for role, count in (("Master", 1), ("Worker", 3)) if role in roles}
    specs = {role: {"replicas": count, "template": pod(container)} for role, count in counts.items()}
    return made("kubeflow.org/v1", kind, {field: specs})


def mpi(version="v2beta1"):
    specs = {"Launcher": {"template": pod()}, "Worker": {"replicas": 3, "template": pod()}}
    return made(f"kubeflow.org/{version}", "MPIJob", {"mpiReplicaSpecs": specs})


def train_job(runtime="ours", **spec):
    return made("trainer.kubeflow.org/v1alpha1", "TrainJob", {"runtimeRef": {"name": runtime}, **spec})


def runtime(*jobs, **policy):
    spec = {"template": {"spec": {"replicatedJobs": list(jobs) or [replicated("node", "trainer", "node")]}}}
    spec |= {"mlPolicy": policy} if policy else {}
    return made("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", spec) | {"metadata": {"name": "ours"}}


def patched(spec, job="node", manager="example.com/team"):
    """`runtimePatches`, for a pod's spec."""
    jobs = [{"name": job, "template": {"spec": {"template": {"spec": spec}}}}]
    return [{"manager": manager, "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": jobs}}}}]


def changed(body, changes):
    """A copy with values set at paths, whose parts are keys or indexes with spaces between. None removes one."""
    body = json.loads(json.dumps(body))
    for written, value in changes.items():
        *path, last = (int(part) if part.isdigit() else part for part in written.split())
        holder = body
        for part in path:
            holder = holder[part] if isinstance(part, int) else holder.setdefault(part, {})
        if value is None:
            holder.pop(last)
        else:
            holder[last] = value
    return body


def objects(bodies):
    return [Object(each, {(): (each.get("kind"),)}) for each in bodies]


def faults(*bodies):
    """Errors and warnings, as (severity, code, path). A path starts with its object's kind."""
    found = check_manifests(objects(bodies), [])
    return [(each.severity, each.code, each.location.path) for each in found if each.severity != "note"]


def pods(*bodies):
    return DesiredState(objects(bodies), validate({"apiVersion": "kgen/v1"})[0]).pods
