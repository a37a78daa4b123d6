"""Real programs take the output."""

import os
import subprocess
import sys

import pytest
import yaml

from tests.support import ROOT, programs

EVERY_KEY = """
extends: ../prod/kgen.yaml
cluster: {kueue: {version: %s}, kserve: {version: %s}}
gitops: {tool: %s}
cohorts:
  gpu-hlp: {parent: root, quota: {cpu: {cpu: 1}}, lend: none, fairSharing: {weight: 0.5}}
priorities: {high: 100, low: {value: -1, description: "on"}}
admissionChecks:
  capacity:
    controllerName: kueue.x-k8s.io/provisioning-request
    parameters: {apiGroup: kueue.x-k8s.io, kind: ProvisioningRequestConfig, name: default}
queues:
  gpu-a:
    lend: {training: {gpu: 4}}
    preemption:
      withinClusterQueue: LowerPriority
      borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: 5}
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: Preempt}
    fairSharing: {weight: 2}
    stopPolicy: None
  batch:
    admissionChecks: [{name: capacity, onFlavors: [cpu]}]
inferenceServices:
  cifar10:
    predictor: {canary: 10, scale: {metric: concurrency, target: 4}, sharedMemory: 1Gi, serviceAccount: models}
    explainer:
      platform: [cpu, power]
      image: registry.example.com/ml/explainer:1
      spread: zone
      probes: {readiness: /ready, liveness: {tcpSocket: {}, periodSeconds: 5}}
      secrets: {TOKEN: {name: hf, key: token}}
      volumes: {cache: {mountPath: /cache, pvc: models}, key: {mountPath: /key, secret: key, readOnly: true}}
      tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 30}]
  raw:
    mode: standard
    predictor:
      platform: cpu
      queue: batch
      priority: high
      model: {format: sklearn, formatVersion: 1, protocol: v2, storage: {key: minio, path: a, parameters: {bucket: b}}}
      scale: {metric: cpu, target: 70}
      replicas: {min: 1, max: 3}
"""


def kustomize(folder):
    done = subprocess.run([programs.find("kustomize"), "build", folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return list(yaml.safe_load_all(done.stdout))


def assert_accepted(cluster, folder):
    objects = kustomize(folder / "rendered/cluster")
    assert len(objects) == len([file for file in folder.glob("rendered/cluster/*/*") if file.stem != "kustomization"])
    cluster.namespace("knative-serving", "argocd", "flux-system", "kubeflow")
    cluster.apply_all([*objects, *(yaml.safe_load(file.read_text()) for file in folder.glob("rendered/gitops/*"))])


def test_the_example_is_clean_and_the_same_from_any_process(project):
    folder = project.copy_case("prod")
    outputs = []
    for seed, cwd, argument, locale in (("1", project.root, "env/prod", "C"), ("2", folder, ".", "C.UTF-8")):
        env = os.environ | {"PYTHONHASHSEED": seed, "LC_ALL": locale}
        done = subprocess.run([sys.executable, "-m", "kgen", "render", argument], cwd=cwd, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        files = sorted(file for file in (folder / "rendered").rglob("*") if file.is_file())
        outputs.append({file: file.read_bytes() for file in files})
        (folder / "rendered").rename(project.root / seed)
    assert outputs[0] == outputs[1]
    assert [finding for finding in project.findings() if finding["severity"] != "note"] == []


@pytest.mark.parametrize(
    ("server", "versions"), [("cluster", ("0.19", "0.20", "argocd")), ("old_cluster", ("0.14", "0.15", "flux"))]
)
@pytest.mark.parametrize("text", [EVERY_KEY.partition("cohorts:")[0], EVERY_KEY], ids=["example", "every-key"])
def test_the_api_server_accepts_every_object_strictly(project, request, server, versions, text):
    project.copy_case("prod")
    folder = project.env(text % versions)
    result = project.run("render", "demo")
    assert result.exit_code == 0, result.output
    assert_accepted(request.getfixturevalue(server), folder)


@pytest.mark.parametrize("name", ["dev", "prod"])
def test_the_api_server_accepts_the_committed_environments(cluster, name):
    assert_accepted(cluster, ROOT / "environments" / name)


def test_an_environment_with_no_objects_still_builds(project):
    folder = project.env("")
    assert project.run("render").exit_code == 0
    assert kustomize(folder / "rendered/cluster") == []


KEYS_THAT_ARE_NO_NAMES = """
cluster: {kueue: {version: %s}, kserve: {version: %s}}
platforms: {bigCpu: {name: big-cpu, node: {cpu: 8, memory: 32Gi}, labels: {pool: big}, topology: node}}
cohorts: {allTeams: {name: all-teams}, teamA: {name: team-a, parent: allTeams}}
priorities: {veryHigh: {name: very-high, value: 1}}
admissionChecks: {hasRoom: {name: has-room, controllerName: example.com/room}}
queues:
  batchA:
    name: batch-a
    cohort: teamA
    quota: {bigCpu: {cpu: 4}}
    borrow: {bigCpu: {cpu: unlimited}}
    admissionChecks: [hasRoom]
    localQueues: {ownQueue: {name: own, namespaces: [default]}}
inferenceServices:
  myModel: {name: model, namespace: default, predictor: {image: "im:1", queue: batchA, priority: veryHigh}}
"""


@pytest.mark.parametrize(("server", "versions"), [("cluster", ("0.19", "0.20")), ("old_cluster", ("0.14", "0.15"))])
def test_an_entry_with_a_name_is_referred_to_by_its_key(project, request, server, versions):
    folder = project.env(KEYS_THAT_ARE_NO_NAMES % versions)
    result = project.run("render")
    assert result.exit_code == 0, result.output
    assert_accepted(request.getfixturevalue(server), folder)
    objects = project.objects()
    assert objects["Cohort/team-a"]["spec"] == {"parentName": "all-teams"}
    assert list(objects["InferenceService/model"]["spec"]["predictor"]["labels"].values()) == ["own", "very-high"]


def test_a_folders_name_does_not_depend_on_the_locale(project):
    project.env("gitops: {repo: r}\nqueues: {q: {}}", "pr\u00f6d")
    assert project.run("render").exit_code == 0
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([sys.executable, "-m", "kgen", "render", "--check"], env=env, capture_output=True)
    assert done.returncode == 0, done.stdout
