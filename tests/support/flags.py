"""Knative's config-features, and the Job that patches it."""

import json
from functools import partial

import yaml

from tests.support import shared
from tests.support.processes import wait_for

NAMESPACE = "knative-serving"
FEATURES = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "config-features", "namespace": NAMESPACE}}


def is_part_of_job(obj):
    return obj["metadata"]["name"].startswith("kgen-features-")


def as_flags(objects):
    """The objects, with the keys that the Job writes in place of the Job and its account."""
    pods = [obj["spec"]["template"]["spec"] for obj in objects if obj["kind"] == "Job" and is_part_of_job(obj)]
    patches = [json.loads(pod["containers"][0]["args"][-1].removeprefix("--patch=")) for pod in pods]
    return [obj for obj in objects if not is_part_of_job(obj)] + [FEATURES | {"data": x["data"]} for x in patches]


def shipped():
    """The ConfigMap as Knative ships it."""
    return yaml.safe_load(shared.path("upstream/knative-1.23/config/features.yaml").read_text())


def install_knative(cluster):
    cluster.namespace(NAMESPACE)
    cluster.apply(FEATURES | {"data": {"_example": "# every flag"}}, manager="knative")


def run_jobs(cluster):
    """Do a node's part for each new Job in Knative's namespace: run its commands, with its own account's rights."""
    for job in cluster.client.get(f"/apis/batch/v1/namespaces/{NAMESPACE}/jobs").json()["items"]:
        if not job["status"].get("completionTime") and not job["metadata"].get("deletionTimestamp"):
            _run(cluster, job)


def _attempt(cluster, account, container):
    done = cluster.kubectl(account, *container["args"], check=False)
    return None if "Forbidden" in done.stderr else done


def _run(cluster, job):
    pod, now = job["spec"]["template"]["spec"], job["metadata"]["creationTimestamp"]
    account = f"--as=system:serviceaccount:{NAMESPACE}:{pod['serviceAccountName']}"
    for container in (*pod["initContainers"], *pod["containers"]):
        assert container["command"] == ["kubectl"]
        if wait_for(partial(_attempt, cluster, account, container), "the Job's role to apply").returncode:
            return  # it is tried again, as a kubelet would
    conditions = [{"type": each, "status": "True"} for each in ("SuccessCriteriaMet", "Complete")]
    status = {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}
    named = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": job["metadata"]["name"], "namespace": NAMESPACE},
    }
    cluster.apply(named | {"status": status}, manager="job-controller", subresource="status")
