"""The schema layer's verdict against a real API server's, under strict validation. `pytest -s` prints the figures."""

import copy
import json
import os
import random
from collections import Counter

import pytest
import yaml

from kgen.build import Build
from kgen.core.objects import Object, dig
from kgen.engine.schemas.folder import read_schema, schema_path
from kgen.engine.schemas.kind import Kind
from kgen.source.discovery import Environment
from kgen.source.manifests import manifest_files, read_manifests
from tests.support import shared
from tests.support.processes import wait_for

MUTANTS = int(os.environ.get("KGEN_MUTANTS", "120"))  # of each kind
VALUES = [None, "", "x", "Not Valid!", "x" * 300, "10m", "1.5Gi", "Never", "Exists", "NoExecute", "a\n", "é"]
VALUES += [0, 1, -1, 2**31, 2**64, 0.5, 2.0, True, [], {}, ["x"], [None], [{}], {"x": "y"}]
ENVIRONMENT = """
extends: ../prod/kgen.yaml
cluster: {kfp: {store: kubernetes}}
gitops: {tool: %s, repo: "https://example.com/ml.git"}
cohorts: {everyone: {quota: {v100: {gpu: 1}}}}
priorities: {urgent: 1000}
"""
KINDS = "ClusterQueue LocalQueue ResourceFlavor Topology Cohort WorkloadPriorityClass InferenceService Pipeline"
KINDS += " PipelineVersion Application Kustomization Widget"
CHILD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "Any.Name"}, "more": 1}
WIDGET_SPECS = {
    "size": [None, 0, 1, 10, 11, 1.0, 1.5, "1", True],
    "count": [1, 2**31],
    "max": [None, 0, 2**40],
    "mode": [None, "Fast", "fast"],
    "namespace": ["a", "kube-system"],
    "x-ray": [True, False],
    "needs": [True],
    "ratio": [1, 0.5, 0.4, 4.5],
    "port": [80, "http", 0.5, True, None],
    "maybe": [None, "no", "yes", 1],
    "word": ["Zé", "é", "a\n", "a1"],
    "digits": ["12", "12\n", "\u0663"],
    "labels": [{"a": "b"}, {"a": 1}, {"a": None}, dict.fromkeys("abc", ""), {"a": "", "b": "", "c": None}],
    "open": [{"any": {"thing": None}}, {"shut": {"x": 1}}, {"shut": {}}],
    "bag": [[{"any": 1}], [1]],
    "child": [
        CHILD,
        {"kind": "Pod"},
        CHILD | {"kind": "1"},
        CHILD | {"apiVersion": "a/b/c"},
        *(CHILD | {"metadata": each} for each in ({"name": "a/b"}, {"nam": "a"}, {"labels": {"a b": ""}}, None)),
    ],
    "zones": [["a", "b"], ["a", "a"], [None]],
    "ports": [[{"port": 1}, {"port": 1, "protocol": each}] for each in ("TCP", "UDP", None)],
    "either": [{}, {"a": ""}, {"a": "", "b": ""}],
    "memory": ["1000Mi", "1024Mi", "lots"],
    "steps": [[], [1, 2], [2, 1], [5, 6], [7]],
    "once": ["1New", "old"],
    "at": ["2030-01-31T12:00:00Z", "2030-01-31T12:00:00.5+01:00", "2010-01-31T12:00:00Z", "2030-01-31", "soon"],
    "every": ["1h30m", "3h", "10", "often"],
    "day": ["2030-01-31", "2030-02-30", "20300131"],
    "data": ["YQ==", "YQ", "!"],
    "ip": ["10.0.0.1", "10.0.0.01", "10.0.0.256", "::1"],
    "range": ["10.0.0.1/8", "10.0.0.0", "10.0.0.0/33", "fd00::/8"],
    "id": ["123e4567-e89b-12d3-a456-426614174000", "123"],
    "link": ["https://example.com/a", "/a", "example.com"],
    "host": ["a.example.com", "a b", "-a"],
}
WIDGET = {
    "apiVersion": "example.com/v1",
    "kind": "Widget",
    "metadata": {"name": "demo", "namespace": "default", "labels": {"a": "b"}, "annotations": {"a": "b"}},
    "spec": {"size": 1},
}


@pytest.fixture
def judge(cluster, schemas, widget_crd):
    """Gives the cases on which kgen and the server disagree, and the count of each verdict."""
    cluster.apply(yaml.safe_load(widget_crd.read_text()))
    wait_for(lambda: '"widgets"' in cluster.client.get("/apis/example.com/v1").text, "Widget to be served")

    def compare(seed, bodies):
        file = schemas / schema_path(seed["apiVersion"], seed["kind"])
        kind, disagreements, verdicts = Kind(read_schema(file), file), [], Counter()
        collection = cluster.path(seed | {"metadata": {}})
        for change, body in bodies:
            reply = cluster.client.post(
                collection, params={"dryRun": "All", "fieldValidation": "Strict"}, json=as_sent(body)
            )
            assert reply.status_code in (201, 400, 422), reply.text
            ours = [each.message for each in kind.problems(Object(body, {(): ()})) if each.severity != "warning"]
            verdicts["accepted" if reply.is_success else "refused"] += 1
            if reply.is_success == bool(ours) or any("not checked" in message for message in ours):
                disagreements.append(f"{change}: kgen says {ours}, the server {reply.json().get('message')}"[:700])
        print(f"\n{seed['kind']}: {dict(verdicts)}, {len(disagreements)} disagreements")
        return disagreements, verdicts

    return compare


def as_sent(body):
    """kubectl writes 1.0 as 1."""
    return json.loads(json.dumps(body), parse_float=lambda n: int(float(n)) if float(n).is_integer() else float(n))


def seeds_of(kind, project):
    if kind == "Widget":
        return [WIDGET | {"spec": WIDGET["spec"] | {key: values[0]}} for key, values in WIDGET_SPECS.items()][1:]
    project.copy_case("prod")
    folder = project.env(ENVIRONMENT % ("flux" if kind == "Kustomization" else "argocd"))
    build = Build(Environment.at(folder / "kgen.yaml"), check=False)
    bodies = [obj.body for obj in (*build.objects, *build.state.rendered.controllers) if obj.kind == kind]
    return [body | {"metadata": {k: v for k, v in body["metadata"].items() if k != "namespace"}} for body in bodies]


def places(value, schema, path=()):
    """Each value's path and schema, down to where the schema stops describing it."""
    yield path, schema
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        child = dig(schema, "properties", key) or schema.get("items") or schema.get("additionalProperties")
        if isinstance(child, dict) and (*path, key) not in (("apiVersion",), ("kind",), ("metadata", "namespace")):
            yield from places(value[key], child, (*path, key))


def invented(rng, schema):
    """Mostly a value that fits the schema's shape, so that deeper rules are reached."""
    if rng.random() < 0.15:
        return copy.deepcopy(rng.choice(VALUES))
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if fields := schema.get("properties"):
        keys = [*schema.get("required", ()), rng.choice(sorted(fields))]
        return {key: invented(rng, fields[key]) for key in keys if key in fields}
    if "items" in schema:
        return [invented(rng, schema["items"]) for _ in range(rng.randint(1, 2))]
    return {"integer": 1, "boolean": True, "object": {}}.get(str(schema.get("type")), "1")


def mutate(rng, body, schema):
    """Change one place in `body`, and say how."""
    path, own = rng.choice(list(places(body, schema))[1:])
    parent, key, value = dig(body, *path[:-1]), path[-1], dig(body, *path)
    how = rng.choice(["replace", "remove", "misspell", "grow", "grow", "grow"])
    if how == "remove":
        del parent[key]
    elif how == "misspell" and isinstance(key, str):
        parent[key + rng.choice("s_ ")] = parent.pop(key)
    elif how == "grow" and isinstance(value, list) and value:
        value += copy.deepcopy(value[:1] * rng.choice([1, 1, 70]))
    elif how == "grow" and isinstance(value, dict) and own.get("properties") and path != ("metadata",):
        name = rng.choice(sorted(own["properties"]))
        value[name] = invented(rng, own["properties"][name])
        return f"add {(*path, name)} = {value[name]}"
    else:
        parent[key] = invented(rng, own) if how == "grow" else copy.deepcopy(rng.choice(VALUES))
        return f"set {path} = {parent[key]!r}"
    return f"{how} {path}"


@pytest.mark.parametrize("kind", KINDS.split())
def test_mutated_objects_get_the_servers_verdict(kind, project, schemas, judge):
    seeds, rng = seeds_of(kind, project), random.Random(kind)
    schema = read_schema(schemas / schema_path(seeds[0]["apiVersion"], kind))
    bodies = [json.loads(json.dumps(rng.choice(seeds))) for _ in range(MUTANTS)]
    disagreements, verdicts = judge(seeds[0], [(mutate(rng, body, schema), body) for body in bodies])
    assert not disagreements, "\n".join(disagreements)
    assert min(verdicts["accepted"], verdicts["refused"]) > MUTANTS / 10


def test_each_feature_of_structural_schemas_gets_the_servers_verdict(judge):
    changes = [{"spec": {"size": 1, key: value}} for key, values in WIDGET_SPECS.items() for value in values]
    changes += [{"status": each} for each in ({}, {"phase": "Bad"}, {"phase": 1}, {"phases": "Ready"}, None)]
    changes += [{"metadata": {"name": name}} for name in ("reserved", "a" * 13, "A", "a.b", "")]
    metadata = [{"finalizers": ["a b"]}, {"finalizers": ["a.io/b"]}, {"creationTimestamp": None}, {"label": {}}]
    metadata += [{"annotations": {"A.io/b": "x" * size}} for size in (1, 300_000)] + [{"labels": {"A.io/b": ""}}]
    changes += [{"metadata": {"name": "a"} | each} for each in metadata] + [{"metadata": {"generateName": "a-"}}]
    disagreements, verdicts = judge(WIDGET, [(str(change)[:200], WIDGET | change) for change in changes])
    assert not disagreements, "\n".join(disagreements)
    assert min(verdicts.values()) > 30


def test_manifests_that_others_wrote_get_the_servers_verdict(schemas, judge):
    """Kueue's v1beta1 is left out: the server would convert it with a webhook."""
    kinds = {}
    for file in manifest_files(shared.path("cases", "public")):
        for obj in read_manifests(file.read_text(), file.name)[0]:
            path = schema_path(obj.api_version, obj.kind)
            if (schemas / path).exists() and obj.api_version != "kueue.x-k8s.io/v1beta1":
                obj.body["metadata"].pop("namespace", None)
                kinds.setdefault(path, []).append((file.name, obj.body))
    assert sum(map(len, kinds.values())) > 50
    assert [each for cases in kinds.values() for each in judge(cases[0][1], cases)[0]] == []
