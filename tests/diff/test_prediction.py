"""After random edits to kgen.yaml, the diff is exactly what a real apply then changes."""

import json
import random

import pytest

from tests.support.control_plane import Refused
from tests.support.syncs import STYLES, sync

ROUNDS = 5
# Each choice means something else to the cluster. None leaves the key out.
QUEUE = {
    "strategy": [None, "StrictFIFO"],
    "cohort": [None, "one", "two"],
    "stopPolicy": [None, "Hold"],
    "labels": [None, {"a": "1"}, {"a": "2", "b": "3"}],
    "namespaces": ["all", ["team"], ["team", "default"]],
    "quota": [
        {"a": {"cpu": 64, "memory": "99Gi"}},
        {"a": {"cpu": "500m", "memory": "1Gi"}},
        {"b": {"cpu": 8, "gpu": 2}},
    ],
}
PREDICTOR = {
    "platform": [None, "a", "b"],
    "replicas": [None, 2, {"min": 0, "max": 3}],
    "resources": [None, {"cpu": 2}, {"cpu": "500m", "memory": "4Gi"}],
    "env": [None, {"A": "1"}, {"A": "2", "B": "3"}],
    "args": [None, ["--x"], ["--y", "--x"]],
    "spread": [None, "node"],
    "serviceAccount": [None, "runner"],
    "model": [{"format": "sklearn", "uri": "gs://m/1"}, {"format": "xgboost", "uri": "gs://m/2"}],
}
PLATFORM = {"labels": [{"pool": "x"}, {"pool": "y", "fast": "true"}], "taints": [None, ["k=v:NoSchedule"]]}
TRANSFORMER = {"image": ["example.com/t:1", "example.com/t:2"], "env": PREDICTOR["env"], "platform": [None, "a"]}


def varied(rng, entry, choices):
    entry = {
        key: rng.choice(values) if not entry or rng.random() < 0.3 else entry.get(key)
        for key, values in choices.items()
    }
    return {key: value for key, value in entry.items() if value is not None}


def edited(rng, old):
    def service(entry):
        parts = {"predictor": PREDICTOR} | ({"transformer": TRANSFORMER} if rng.random() < 0.6 else {})
        return {part: varied(rng, entry.get(part), choices) for part, choices in parts.items()}

    def some(section):
        return ((name, old.get(section, {}).get(name, {})) for name in "pqr" if name == "p" or rng.random() < 0.8)

    platforms = {name: varied(rng, old.get("platforms", {}).get(name), PLATFORM) for name in "ab"}
    platforms["b"]["topology"] = "node"
    return {
        "apiVersion": "kgen/v1",
        "namespace": "team",
        "namespaces": {"team": {}},
        "platforms": platforms,
        "queues": {name: varied(rng, entry, QUEUE) for name, entry in some("queues")},
        "inferenceServices": {name: service(entry) for name, entry in some("inferenceServices")},
    }


def name_of(obj):
    return obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


def leaves(value, path=""):
    """Every scalar by its path, spelt as the diff spells it, without the diff's own code."""
    if isinstance(value, dict):
        return {k: v for key, item in value.items() for k, v in leaves(item, f"{path}.{key}".lstrip(".")).items()}
    if value and isinstance(value, list) and isinstance(value[0], dict):
        keys = [
            item.get("name") or (f"{item['key']}:{item['effect']}" if "effect" in item else n)
            for n, item in enumerate(value)
        ]
        return {k: v for key, item in zip(keys, value, strict=True) for k, v in leaves(item, f"{path}[{key}]").items()}
    return {} if value is None else {path: str(sorted(value) if path.endswith("coveredResources") else value)}


def stored(cluster, obj):
    body = cluster.get(obj)
    found = leaves(
        {"spec": body.get("spec"), "data": body.get("data"), "metadata": {"labels": body["metadata"].get("labels")}}
    )
    return {path: value for path, value in found.items() if value not in ("BestEffortFIFO", "None", "Equal")}


def predicted(before, fields):
    after = dict(before)
    for field in fields:
        old, new = leaves(field["from"], field["path"]), leaves(field["to"], field["path"])
        old, new = ({path: value for path, value in side.items() if value != "Equal"} for side in (old, new))
        assert old != new or field["from"] != field["to"]
        assert old.items() <= before.items()
        after = {path: value for path, value in after.items() if path not in old} | new
    return after


@pytest.mark.parametrize(("seed", "style"), list(enumerate(STYLES)))
def test_the_diff_predicts_the_apply(live, seed, style):
    rng, config, objects, cluster, seen = random.Random(seed), {}, {}, live.cluster, set()
    for _ in range(ROUNDS):
        config, earlier = edited(rng, config), objects
        live.file.write_text(json.dumps(config))
        objects = {name_of(obj): obj for obj in live.objects()}
        changes = {(each["kind"], each["namespace"], each["name"]): each for each in live.diff()["changes"]}
        before = {name: stored(cluster, obj) for name, obj in earlier.items()}
        actual = dict.fromkeys(objects.keys() - earlier.keys(), "create") | dict.fromkeys(
            earlier.keys() - objects.keys(), "delete"
        )
        for name in objects.keys() & earlier.keys():
            try:
                cluster.apply(objects[name], dry_run=True)
            except Refused:
                actual[name] = "replace"
        for name in [name for name, action in actual.items() if action != "create"]:
            cluster.delete(earlier[name])
        sync(cluster, objects.values(), style)
        for name in objects.keys() & earlier.keys():
            after = stored(cluster, objects[name])
            assert predicted(before[name], changes[name]["fields"] if name in changes else []) == after, name
            if after != before[name]:
                actual.setdefault(name, "update")
        assert {name: change["action"] for name, change in changes.items()} == actual
        seen |= set(actual.values())
    assert live.changes() == {}
    assert seen >= {"create", "update", "delete"}
