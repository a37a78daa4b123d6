"""Training jobs among an environment's manifests."""

import json
import subprocess

import pytest
import yaml

from tests.jobs.objects import changed, job_set, patched, runtime, train_job, training

ENVIRONMENT = """
    namespace: ml
    platforms:
      gpu: {nodes: 4, node: {cpu: 30, memory: 110Gi, gpu: 4}, labels: {pool: gpu}}
    manifests: jobs.yaml
"""
POD = "spec replicatedJobs 1 template spec template spec"
PATCH = "spec runtimePatches 0 trainingRuntimeSpec template spec replicatedJobs 0 template spec template spec"
PLACED = train_job("torch-distributed", runtimePatches=patched({"serviceAccountName": "a"}))


def write(project, *bodies):
    project.env(ENVIRONMENT)
    return project.write("environments/demo/jobs.yaml", yaml.dump_all(bodies))


def suspended(body):
    return changed(body, {"spec suspend": True})


def test_a_name_that_starts_with_a_digit_is_found_at_its_line(project):
    file = write(project, changed(training(), {"metadata name": "7b-tune"}))
    (found,) = (each for each in project.findings("demo") if each["severity"] == "error")
    assert file.read_text().splitlines()[found["line"] - 1] == "  name: 7b-tune"


def test_a_pod_too_large_is_found_in_the_job_or_its_runtime(project):
    limits = "spec template spec replicatedJobs 0 template spec template spec containers 0 resources limits"
    ours = changed(runtime(), {f"{limits} nvidia.com/gpu": 5})
    for job, count in (
        (train_job(), 5),
        (train_job(trainer={"resourcesPerNode": {"limits": {"nvidia.com/gpu": 6}}}), 6),
    ):
        lines = write(project, ours, job).read_text().splitlines()
        (found,) = (each for each in project.findings("demo") if each["code"] == "placement/fits-no-platform")
        assert lines[found["line"] - 1].strip() == f"nvidia.com/gpu: {count}"


@pytest.mark.parametrize(
    ("body", "changes", "is_frozen"),
    [
        (job_set(), {f"{POD} nodeSelector pool": "gpu"}, True),
        (suspended(job_set()), {f"{POD} nodeSelector pool": "gpu"}, False),
        (suspended(job_set()), {f"{POD} containers 0 image": "example.com/train:2"}, True),
        (job_set(), {f"{POD} nodeSelector pool": "gpu", "spec suspend": True}, False),
        (job_set(), {"spec ttlSecondsAfterFinished": 60}, False),
        (changed(PLACED, {"spec trainer numNodes": 1}), {"spec trainer numNodes": 2}, True),
        (PLACED, {f"{PATCH} nodeSelector pool": "gpu"}, True),
        (suspended(PLACED), {f"{PATCH} nodeSelector pool": "gpu"}, False),
        (suspended(PLACED), {f"{PATCH} serviceAccountName": "b"}, True),
        (training(), {"spec pytorchReplicaSpecs Worker replicas": 2}, False),
    ],
)
def test_diff_knows_what_cannot_change(project, body, changes, is_frozen):
    write(project, body)
    assert project.run("render", "demo").exit_code == 0
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Train"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    write(project, changed(body, changes))
    (change,) = json.loads(project.run("diff", "demo", "--format", "json", "--base", "HEAD").stdout)["changes"]
    assert ("immutable" in json.dumps(change)) == is_frozen
