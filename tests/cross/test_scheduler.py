"""kgen's verdicts and its profile, against the real kube-scheduler."""

import json
import random
from collections import Counter

import pytest
import yaml

from kgen.build import Build
from kgen.engine.placement import destinations
from kgen.source.discovery import Environment
from tests.support.scheduler import Scheduler, node

GPU = "nvidia.com/gpu"
LABELS = {"pool": ["a", "b", "c"], "zone": ["east", "west"], "generation": ["1", "2", "3", "new"]}
EFFECTS = ["NoSchedule", "NoExecute", "PreferNoSchedule"]
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PLATFORMS, PODS = 4, 100


def some(rng, make, *counts):
    return [make(rng) for _ in range(rng.choice(counts))]


def random_platform(rng):
    size = {"cpu": rng.choice(["2", "4", "7500m"]), "memory": rng.choice(["4Gi", "8G"]), "ephemeral-storage": "10Gi"}
    size |= rng.choice([{}, {GPU: "1"}, {GPU: "4"}, {GPU: "2", "hugepages-2Mi": "64Mi"}])
    taints = [
        {"key": key, "value": rng.choice(["", "yes"]), "effect": rng.choice(EFFECTS)}
        for key in rng.sample(["gpu", "spot"], rng.choice([0, 0, 1, 2]))
    ]
    return {"node": size, "labels": {key: rng.choice(values) for key, values in LABELS.items()}, "taints": taints}


def random_requirement(rng):
    key, operator = rng.choice(list(LABELS)), rng.choice(["In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
    if operator in ("Gt", "Lt"):
        return {"key": "generation", "operator": operator, "values": [rng.choice("123")]}
    return {"key": key, "operator": operator} | ({"values": rng.sample(LABELS[key], 2)} if "In" in operator else {})


def random_toleration(rng):
    key = {"key": rng.choice(["gpu", "spot"])}
    match = [{"operator": "Exists"}, key | {"operator": "Exists"}, key, key | {"operator": "Equal", "value": "yes"}]
    return rng.choice(match) | rng.choice([{}, {"effect": rng.choice(EFFECTS)}])


def random_container(rng):
    amounts = {"cpu": rng.choice(["500m", "1", "2", "3500m"]), "memory": rng.choice(["1G", "2Gi", "4G", "4Gi"])}
    extra = rng.choice([{}] * 4 + [{GPU: "1"}, {GPU: "2"}, {"hugepages-2Mi": "64Mi"}, {"ephemeral-storage": "6Gi"}])
    requests = rng.choice([{}, {}, {"requests": {"cpu": "500m", "memory": "1G"}}])
    return {
        "name": f"c{rng.getrandbits(40)}",
        "image": "r.example/c:1",
        "resources": {"limits": amounts | extra} | requests,
    }


def random_pod(rng, name):
    def init(rng):
        return random_container(rng) | rng.choice([{}, {"restartPolicy": "Always"}])

    spec = {
        "containers": some(rng, random_container, 1, 1, 2),
        "initContainers": some(rng, init, 0, 0, 1, 2),
        "tolerations": some(rng, random_toleration, 0, 1, 2),
        "nodeSelector": {key: rng.choice(LABELS[key]) for key in rng.sample(list(LABELS), rng.choice([0, 0, 1]))},
    }
    if terms := some(rng, lambda rng: {"matchExpressions": some(rng, random_requirement, 0, 1, 1, 1, 2)}, 0, 0, 1, 2):
        spec["affinity"] = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": spec}


def scene_of(project, platforms, pods):
    project.write("environments/demo/pods.yaml", "\n---\n".join(map(json.dumps, pods)))
    config = {"apiVersion": "kgen/v1", "platforms": platforms, "manifests": ["pods.yaml"]}
    return Build(Environment.at(project.write("environments/demo/kgen.yaml", json.dumps(config))), check=False).state


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_kgen_and_the_scheduler_agree_on_random_pods(project, cluster, seed):
    """With every label stated the two must agree. With some left out, kgen must still refuse no pod that is bound."""
    rng = random.Random(seed)
    platforms = {f"p{n}": random_platform(rng) for n in range(PLATFORMS)}
    pods = [random_pod(rng, f"pod-{n}") for n in range(PODS)]
    vague = {
        key: each | {"labels": dict([rng.choice(list(each["labels"].items()))])} for key, each in platforms.items()
    }
    exact, partial = scene_of(project, platforms, pods), scene_of(project, vague, pods)
    cluster.apply_all(node(key, each["node"], each["labels"], each["taints"]) for key, each in platforms.items())
    outcomes = Counter()
    with Scheduler(cluster) as scheduler:
        for body, pod, vague_pod in zip(pods, exact.pods, partial.pods, strict=True):
            expected = destinations(pod, exact).platforms
            cluster.apply(body)
            bound = scheduler.verdict(body)
            cluster.delete(body)
            assert bound in expected if expected else bound is None, (body, platforms)
            assert destinations(vague_pod, partial).platforms or not bound, (body, vague)
            outcomes[bool(bound)] += 1
    assert min(outcomes[True], outcomes[False]) >= PODS // 5, outcomes


PACKED = """
namespace: default
platforms:
  v100: {nodes: 2, node: {cpu: 30, memory: 110Gi, gpu: 4}, labels: {pool: v100}, scheduler: binpack}
inferenceServices:
  small: {predictor: {image: "r.example/small:1", platform: v100, resources: {cpu: 2, memory: 5Gi, gpu: 1}}}
"""


def gpu_pod(name, gpus, scheduler):
    container = {
        "name": "c",
        "image": "r.example/c:1",
        "resources": {"limits": {"cpu": "2", "memory": "5Gi", GPU: gpus}},
    }
    spec = {"containers": [container], "schedulerName": scheduler}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": spec}


@pytest.mark.parametrize(
    ("file", "packs"), [("kube-scheduler.yaml", False), ("kube-scheduler.yaml", True), ("second-scheduler.yaml", True)]
)
def test_the_rendered_profile_leaves_a_whole_node_free(project, cluster, file, packs):
    folder = project.env(PACKED)
    assert project.run("render", "demo").exit_code == 0
    objects = project.objects()
    assert objects["ConfigMap/config-features"]["data"]["kubernetes.podspec-schedulername"] == "enabled"
    name = objects["InferenceService/small"]["spec"]["predictor"]["schedulerName"] if packs else "default-scheduler"
    cluster.apply_all(node(each, {"cpu": 30, "memory": "110Gi", GPU: 4}) for each in ("one", "two"))
    config = yaml.safe_load((folder / "rendered/patches/scheduler" / file).read_text())
    with Scheduler(cluster, config) as scheduler:
        small = [scheduler.verdict(cluster.apply(gpu_pod(f"small-{n}", 1, name))) for n in range(4)]
        large = scheduler.verdict(cluster.apply(gpu_pod("large", 4, name)))
    assert sorted(Counter(small).values()) == ([4] if packs else [2, 2])
    assert bool(large) == packs
