"""Each key that a service, a step and a trial share is rendered or refused alike by all three."""

import json
import re

import pytest
import yaml

from kgen.build import Build
from kgen.core.objects import dig
from kgen.model.workload import Workload
from kgen.source.discovery import Environment

TOP = """
    apiVersion: kgen/v1
    namespace: ml
    cluster: {kserve: {mode: standard}}
    namespaces: {ml: {labels: {katib.kubeflow.org/metrics-collector-injection: enabled}}}
    platforms:
      cpu: {arch: amd64, labels: {pool: cpu}, node: {cpu: 16, memory: 64Gi}}
      gpu: {arch: amd64, labels: {pool: gpu}, node: {cpu: 16, memory: 64Gi, gpu: 4}, taints: ["gpu=yes:NoSchedule"]}
    priorities: {high: 100}
    queues:
      main: {namespaces: [ml], quota: {cpu: {cpu: 8, memory: 32Gi}}}
      other: {namespaces: [elsewhere], quota: {cpu: {cpu: 8, memory: 32Gi}}}
    images: {arm: {ref: "registry.example.com/arm:1", arch: [arm64]}, ours: {ref: "registry.example.com/ours:2"}}
"""
BASE = {"image": "registry.example.com/m:1", "command": ["run"], "resources": {"cpu": 1, "memory": "1Gi"}}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def nodes(*terms):
    return f"{{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{', '.join(terms)}]}}}}}}"


def condition(text):
    return f"{{matchExpressions: [{{{text}}}]}}"


# By key: good values, then bad ones. Further keys may follow the value.
VALUES = {
    "platform": (["gpu", "[cpu, gpu]"], ["tpu", "gpu, queue: main"]),
    "queue": (["main"], ["other", "Not A Name"]),
    "priority": (["high, queue: main"], ["Not A Name"]),
    "image": (["ours", "registry.example.com/a:2"], ["'Not An Image:1'", "arm, platform: cpu", "[a]"]),
    "command": (["[serve, 'two words']"], ["{a: b}", "[[a]]"]),
    "args": (["[--port, 8080]"], ["[{a: b}]"]),
    "resources": (
        ["{cpu: 500m, memory: 2Gi}", "{cpu: 1, memory: 1Gi, gpu: 2}"],
        [
            "{cpu: -1}",
            "{cpu: lots}",
            "{memory: 512m}",
            "{gpu: 0.5}",
            "{gpus: 1}",
            "{disk: 20}",
            "{disk: -1Gi}",
            "{hugepages-2Mi: 3Mi, cpu: 1}",
            "{gpu: 1, nvidia.com/gpu: 1}",
            "{cpu: 64}, platform: cpu",
            "{gpu: 1}, platform: cpu",
            "{cpu: 12}, queue: main",
        ],
    ),
    "limits": (["{cpu: 2}"], ["{cpu: 100m}", "{memory: 1m}", "{gpu: 2}, resources: {gpu: 1}"]),
    "sharedMemory": (["256Mi"], ["64m", "-1Gi", "1Gi, volumes: {a: {pvc: a, mountPath: /dev/shm}}"]),
    "nodeSelector": (["{pool: cpu}"], ["{'a b': c}", "{a: 'b c'}", "{pool: gpu}, platform: cpu"]),
    "affinity": (
        [
            nodes(condition("key: pool, operator: In, values: [cpu]")),
            f"{{nodeAffinity: {{{PREFERRED}: [{{weight: 5, preference: {condition('key: a, operator: Exists')}}}]}}}}",
        ],
        [
            nodes(),
            nodes(condition("key: pool, operator: In")),
            nodes(condition("key: pool, operator: In, values: ['a b']")),
            nodes(condition("key: pool, operator: In, values: [gpu]")) + ", platform: cpu",
            nodes("{matchFields: [{key: name, operator: In, values: [a]}]}"),
            f"{{nodeAffinity: {{{PREFERRED}: [{{weight: 5, preference: {condition('key: a, operator: In')}}}]}}}}",
        ],
    ),
    "tolerations": (
        ["[{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]"],
        ["[{value: a}]", "[{key: a, operator: Exists, value: b}]", "[{key: a, tolerationSeconds: 5}]"],
    ),
    "env": (["{A: 1.10, b.c: d}"], ["{'A=B': c}", "{'é': c}", "{A: [b]}", "{A: b}, secrets: {A: {name: s, key: k}}"]),
    "secrets": (
        ["{A: {name: s, key: a}, B: {name: s, key: b}}"],
        ["{A: {name: s, key: 'a b'}}", "{A: {name: S, key: k}}", "{'A=': {name: s, key: k}}", "{A: {name: s}}"],
    ),
    "volumes": (
        [
            "{a: {pvc: a, mountPath: /a, subPath: x/y}, b: {configMap: b, mountPath: /b}}",
            "{a: {secret: a, mountPath: /a}, b: {secret: a, mountPath: /b}}",
        ],
        [
            "{a: {pvc: a, mountPath: /a, subPath: ../up}}",
            "{a: {pvc: a, mountPath: /a, subPath: /root}}",
            "{a: {pvc: a, mountPath: ''}}",
            "{a: {pvc: a, mountPath: /a}, b: {pvc: b, mountPath: /a}}",
            "{a: {pvc: a, mountPath: /a}, b: {secret: b, mountPath: /a/}}",
            "{a: {pvc: a, secret: a, mountPath: /a}}",
            "{A: {pvc: a, mountPath: /a}}",
        ],
    ),
}
HOLDERS = ("inferenceServices.s.predictor", "pipelines.p.steps.a", "experiments.e.trial")


def cases(side):
    return [f"{key}: {value}" for key, values in VALUES.items() for value in values[side]]


def build(project, keys):
    workload = BASE | yaml.load(f"{{{keys}}}", yaml.BaseLoader)
    trial = workload | {"env": workload.get("env", {}) | {"LR": "${trialParameters.lr}"}}
    search = {"objective": {"maximize": "a"}, "search": {"lr": ["a"]}, "trials": 1, "collector": "Push"}
    data = yaml.safe_load(TOP) | {
        "inferenceServices": {"s": {"predictor": workload}},
        "pipelines": {"p": {"steps": {"a": workload}}},
        "experiments": {"e": search | {"trial": trial}},
    }
    text = json.dumps(data, indent=1, ensure_ascii=False)
    return Build(Environment.at(project.write("environments/demo/kgen.yaml", text.encode())))


def what_runs(pod):
    """Without the names that differ by design: of the container and of each volume."""
    main = pod.containers[0].fields
    volumes = {each["name"]: {k: v for k, v in each.items() if k != "name"} for each in pod.spec.get("volumes", ())}
    return {
        "labels": {key: value for key, value in pod.labels.items() if key.startswith("kueue")},
        "env": {each["name"]: each for each in main.get("env", ()) if each["name"] != "LR"},
        "mounts": [each | {"name": volumes[each["name"]]} for each in main.get("volumeMounts", ())],
        **{key: pod.spec.get(key) for key in ("nodeSelector", "affinity", "tolerations")},
        **{key: dig(main, key) for key in ("image", "command", "args", "resources")},
    }


def test_every_shared_key_is_here():
    assert VALUES.keys() == {field.alias for field in Workload.model_fields.values()}


@pytest.mark.parametrize("keys", cases(0))
def test_a_good_value_gives_all_three_the_same_pod(project, keys):
    without = what_runs(build(project, "").state.pods[0])
    done = build(project, keys)
    assert done.ok, done.findings
    pods = {pod.role: what_runs(pod) for pod in done.state.pods}
    assert pods["component"] == pods["step"] == pods["trial"] != without


@pytest.mark.parametrize("keys", cases(1))
def test_a_bad_value_gets_the_same_error_at_the_same_key(project, keys):
    errors = [each for each in build(project, keys).findings if each.severity == "error"]
    service, step, trial = (
        {(each.code, match[1]) for each in errors if (match := re.match(rf"{holder}\.?(\w*)", each.location.path))}
        for holder in HOLDERS
    )
    alike = service & trial
    assert alike, (service, trial)
    # KFP has no field for a few of the bad values, so no pod of a step has them.
    assert step & (alike | {("pipeline/kfp-cannot-carry", key) for _, key in alike}), (alike, step)
