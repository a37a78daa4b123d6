"""After random edits to kgen.yaml, the diff is exactly what a real apply then changes."""

import json
import random

import pytest

from tests.support.flags import FEATURES
from tests.support.syncs import STYLES, sync

ROUNDS = 5
DEFAULTS = ("BestEffortFIFO", "None", "Never", "MayStopSearch", "TryNextFlavor", "Equal", "TCP")
# Each choice means something else to the cluster. None leaves the key out.
QUEUE = {
    "strategy": [None, "StrictFIFO"],
    "cohort": [None, "one", "two"],
    "stopPolicy": [None, "Hold"],
    "labels": [None, {"a": "1"}, {"a": "2", "b": "3"}],
    "annotations": [None, {"note": "x"}],
    "preemption": [None, {"withinClusterQueue": "LowerPriority"}, {"withinClusterQueue": "LowerOrNewerEqualPriority"}],
    "flavorFungibility": [None, {"preference": "BorrowingOverPreemption", "whenCanBorrow": "TryNextFlavor"}],
    "fairSharing": [None, {"weight": 2}],
    "namespaces": ["all", ["team"], ["team", "default"]],
    "quota": [
        {"a": {"cpu": 64, "memory": "99Gi"}},
        {"a": {"cpu": "500m", "memory": "1Gi"}},
        {"b": {"cpu": 8, "gpu": 2}},
        {"a": {"cpu": 4}, "b": {"cpu": 8}},
        {"b": {"cpu": 8}, "a": {"cpu": 4}},
    ],
}
PREDICTOR = {
    "platform": [None, "a", "b", ["a", "b"]],
    "replicas": [None, 2, {"min": 0, "max": 3}],
    "resources": [None, {"cpu": 2}, {"cpu": "500m", "memory": "4Gi"}],
    "env": [None, {"A": "1"}, {"A": "2", "B": "3"}],
    "args": [None, ["--x"], ["--y", "--x"]],
    "spread": [None, "node"],
    "serviceAccount": [None, "runner"],
    "port": [None, 9000, {"number": 9001, "name": "h2c"}],
    "secrets": [None, {"TOKEN": {"name": "s", "key": "k"}}],
    "volumes": [None, {"v": {"mountPath": "/v", "secret": "s"}}, {"v": {"mountPath": "/w", "pvc": "p"}}],
    "nodeSelector": [None, {"zone": "1"}],
    "scale": [None, {"metric": "rps", "target": 5}],
    "probes": [None, {"readiness": {"httpGet": {"path": "/"}}}, {"readiness": {"exec": {"command": ["true"]}}}],
    "model": [{"format": "sklearn", "uri": "gs://m/1"}, {"format": "xgboost", "uri": "gs://m/2"}],
}
SERVICE = {"namespace": [None, None, "default"], "labels": QUEUE["labels"], "annotations": QUEUE["annotations"]}
PLATFORM = {"labels": [{"pool": "x"}, {"pool": "y", "fast": "true"}], "taints": [None, ["k=v:NoSchedule"]]}
TRANSFORMER = {"image": ["example.com/tr:1", "example.com/tr:2"], "env": PREDICTOR["env"], "platform": [None, "a"]}


def varied(rng, entry, choices):
    entry = {
        key: rng.choice(values) if not entry or rng.random() < 0.3 else entry.get(key)
        for key, values in choices.items()
    }
    return {key: value for key, value in entry.items() if value is not None}


def edited(rng, old):
    def service(entry):
        parts = {"predictor": PREDICTOR} | ({"transformer": TRANSFORMER} if rng.random() < 0.6 else {})
        return varied(rng, entry, SERVICE) | {part: varied(rng, entry.get(part), of) for part, of in parts.items()}

    def some(section):
        return ((name, old.get(section, {}).get(name, {})) for name in "pqr" if name == "p" or rng.random() < 0.8)

    platforms = {name: varied(rng, old.get("platforms", {}).get(name), PLATFORM) for name in "ab"}
    platforms["b"]["topology"] = "node"
    return {
        "apiVersion": "kgen/v1",
        "cluster": {"knative": {"install": "manifests"}},
        "namespace": "team",
        "namespaces": {"team": {}},
        "platforms": platforms,
        "queues": {name: varied(rng, entry, QUEUE) for name, entry in some("queues")},
        "inferenceServices": {name: service(entry) for name, entry in some("inferenceServices")},
    }


def name_of(obj):
    return obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


def key_of(item, index):
    if "effect" in item:
        return f"{item['key']}:{item['effect']}"
    return item.get("mountPath") or item.get("containerPort") or item.get("name") or index


def leaves(value, path=""):
    """Every scalar but defaults by its path, spelt as the diff spells it, without the diff's own code."""
    if isinstance(value, dict):
        items = {f"{path}.{key}".lstrip("."): item for key, item in value.items()}
    elif value and isinstance(value, list) and isinstance(value[0], dict):
        items = {f"{path}[{key_of(item, index)}]": item for index, item in enumerate(value)}
    elif value is None or value in DEFAULTS or path.endswith(("last-applied-configuration", " (order)")):
        return {}
    else:
        return {path: str(sorted(value) if path.endswith("coveredResources") else value)}
    return {k: v for at, item in items.items() for k, v in leaves(item, at).items()}


def content(body):
    marks = {part: body["metadata"].get(part) for part in ("labels", "annotations")}
    return leaves({"spec": body.get("spec"), "data": body.get("data"), "metadata": marks})


def flavors(body):
    return [each["name"] for group in body.get("spec", {}).get("resourceGroups", []) for each in group["flavors"]]


def assert_predicted(before, fields, after):
    """The fields, applied to the object as it was, give the object as it is."""
    expected, order = content(before), [name for name in flavors(before) if name in flavors(after)]
    order += [name for name in flavors(after) if name not in order]
    for field in fields:
        old, new = leaves(field["from"], field["path"]), leaves(field["to"], field["path"])
        old |= {path: expected[path] for path, value in old.items() if "(hidden)" in value}
        assert field["from"] != field["to"] and old.items() <= expected.items()
        expected = {path: value for path, value in expected.items() if path not in old} | new
        order = field["to"] if field["path"].endswith("flavors (order)") else order
    assert (expected, order) == (content(after), flavors(after))


def is_immutable(cluster, stored, obj):
    """Whether the server refuses to turn the stored object into this one."""
    body = obj | {"metadata": obj["metadata"] | {"resourceVersion": stored["metadata"]["resourceVersion"]}}
    response = cluster.client.put(cluster.path(obj), params={"dryRun": "All"}, json=body)
    assert response.is_success or "immutable" in response.text, response.text
    return not response.is_success


def play(live, seed, style):
    """Edit, diff and sync, for some rounds. Returns the action of each change."""
    rng, config, objects, cluster, seen = random.Random(seed), {}, {}, live.cluster, []
    cluster.delete(FEATURES)
    for _ in range(ROUNDS):
        config, earlier = edited(rng, config), objects
        live.file.write_text(json.dumps(config))
        objects = {name_of(obj): obj for obj in live.objects()}
        changes = {(each["kind"], each["namespace"], each["name"]): each for each in live.diff()["changes"]}
        before = {name: cluster.get(obj) for name, obj in earlier.items() if name in objects}
        actual = {name: "delete" for name in earlier if name not in objects}
        actual |= {name: "replace" for name in before if is_immutable(cluster, before[name], objects[name])}
        for name in actual:
            cluster.delete(earlier[name])
        actual |= {name: "create" for name in objects if name not in earlier}
        sync(cluster, objects.values(), style)
        for name, old in before.items():
            new = cluster.get(objects[name])
            assert_predicted(old, changes[name]["fields"] if name in changes else [], new)
            if (content(old), flavors(old)) != (content(new), flavors(new)):
                actual.setdefault(name, "update")
        assert {name: change["action"] for name, change in changes.items()} == actual
        seen += actual.values()
    assert live.changes() == {}
    return seen


@pytest.mark.parametrize(("seed", "style"), list(enumerate(STYLES)))
def test_the_diff_predicts_the_apply(live, seed, style):
    assert set(play(live, seed, style)) >= {"create", "update", "delete"}
