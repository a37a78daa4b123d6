"""Seeded properties: nothing is lost and nothing is added, whatever the input."""

import json
import shutil
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgen.core.objects import Object, is_quantity_field
from kgen.core.quantity import Quantity
from kgen.engine.importing.cleaning import cleaned
from kgen.output.emit import emit
from tests.importing.oracle import group, kueue, model, service
from tests.support.flags import as_flags, is_part_of_job

AWKWARD = [
    "on",
    "N",
    "1.10",
    "1e3",
    "0o14",
    "089",
    "1_000",
    "null",
    "~",
    "",
    " a",
    "a: b",
    "a #b",
    "<<",
    "=",
    "-",
    "- a",
]
AWKWARD += [
    "2024-01-01",
    "12:30",
    "{{x}}",
    "*a",
    "a,b",
    "a\n",
    "a\n\n",
    " a\nb",
    "a\n b\n",
    "\u201cq",
    "a\xa0b",
    "\u2028",
]
TEXT = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=8)
TEXTS = st.dictionaries(st.sampled_from(["A", "patch", "on", "y"]), TEXT, max_size=3)
PLATFORM = st.sampled_from(["a", "b", "c"])
NAMESPACES = st.lists(st.sampled_from(["x", "y", "z"]), min_size=1, max_size=3, unique=True)


def some(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def one_of(*values):
    return st.sampled_from(values)


def platform(name):
    return some(
        {"labels": st.just({"pool": name})},
        arch=one_of("amd64", "arm64"),
        node=st.just({"cpu": 30, "memory": "110Gi", "gpu": 4}),
        taints=one_of(["gpu=present:NoSchedule"], ["spot:NoExecute", "gpu=present:NoSchedule"]),
        topology=one_of("node", ["rack", "kubernetes.io/hostname"]),
        flavor=st.booleans(),
    )


AMOUNTS = st.dictionaries(PLATFORM, some({"gpu": st.integers(0, 8)}, cpu=one_of(1, "1500m")), min_size=1, max_size=2)
QUEUE = some(
    {"quota": AMOUNTS, "cohort": one_of("one", "two")},
    namespaces=NAMESPACES | st.just("all"),
    localQueues=st.dictionaries(one_of("q0", "q1"), NAMESPACES, max_size=1),
    borrow=one_of("none", "unlimited", {"a": {"gpu": 1, "cpu": "unlimited"}}) | AMOUNTS,
    lend=st.just("none"),
    strategy=st.just("StrictFIFO"),
    preemption=st.just({"reclaimWithinCohort": "Any"}),
    flavorFungibility=st.just({"whenCanBorrow": "MayStopSearch"}),
    annotations=TEXTS,
)
COMPONENT = {
    "platform": st.lists(PLATFORM, min_size=1, max_size=2, unique=True),
    "resources": some(cpu=one_of(1, "500m"), memory=st.just("1Gi"), gpu=st.just(1)),
    "limits": some(cpu=st.just(2)),
    "replicas": one_of(2, {"min": 1, "max": 3}),
    "scale": one_of({"metric": "cpu", "target": 60}),
    "port": one_of(8080, {"number": 9000, "name": "h2c"}),
    "spread": one_of("node", "zone"),
    "args": st.lists(TEXT, max_size=3),
    "env": TEXTS,
    "secrets": st.just({"TOKEN": {"name": "hf", "key": "token"}}),
    "volumes": st.just({"cache": {"mountPath": "/cache", "pvc": "models"}}),
    "sharedMemory": st.just("1Gi"),
    "probes": st.just({"readiness": "/ready"}),
    "tolerations": st.just([{"key": "extra", "operator": "Exists"}]),
}
SERVICE = some(
    {"predictor": some({"model": st.just({"format": "sklearn", "uri": "s3://m/a"})}, **COMPONENT)},
    transformer=some({"image": st.just("ml/prepare:1")}, **COMPONENT),
    namespace=one_of("x", "y"),
    mode=one_of("knative", "standard"),
    annotations=TEXTS,
    patch=st.builds(lambda labels: {"spec": {"predictor": {"timeout": 5, "annotations": labels}}}, TEXTS),
)
ENVIRONMENT = some(
    {"apiVersion": st.just("kgen/v1"), "platforms": some({name: platform(name) for name in "abc"})},
    cluster=some(
        kueue=st.just({"version": "0.14"}),
        kserve=some(version=st.just("0.15"), annotateMode=st.booleans()),
        knative=some(install=st.just("operator"), features=st.just({"tag-header-based-routing": "enabled"})),
    ),
    namespaces=st.just({"x": {"labels": {"team": "x"}}}),
    queues=st.dictionaries(one_of("q0", "q1"), QUEUE, min_size=1),
    priorities=st.just({"high": 100}),
    inferenceServices=st.dictionaries(one_of("s0", "s1", "s2"), SERVICE, min_size=1),
)


def bodies(build):
    return {Object(body, {}).identity: body for body in as_flags([obj.body for obj in build.objects])}


def import_again(importer, objects):
    shutil.rmtree(importer.folder, ignore_errors=True)
    importer.project.write("input.yaml", emit(objects).encode())
    result = importer.project.run("import", "input.yaml", "-o", importer.folder)
    assert result.exit_code in (0, 1), result.output
    assert "import/not-exact" not in result.stderr
    return importer.build()


@settings(max_examples=60)
@given(ENVIRONMENT)
def test_render_import_and_render_again_gives_the_same_objects(importer, environment):
    shutil.rmtree(importer.folder, ignore_errors=True)
    importer.project.write(importer.folder / "kgen.yaml", emit([environment]).encode())
    first = importer.build()
    assert not [each for each in first.findings if each.code == "input/invalid-value"]
    if first.objects:
        second = import_again(importer, [obj.body for obj in first.objects])
        assert bodies(second) == bodies(first)
        assert not [obj for obj in second.objects if obj.source]
        assert second.ok or not first.ok


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_text_stays_text_in_short_forms_and_in_patches(importer, text):
    fields = model(args=[text], env=[{"name": "A", "value": text}], workingDir=text)
    wanted = service(annotations={"note": text}, model=fields, annotations_={text: [text]})
    [result] = import_again(importer, [wanted]).objects[:1]
    assert cleaned(result).body == wanted
    short = importer.config()["inferenceServices"]["iris"]["predictor"].get("args")
    assert short == (None if text == "{{x}}" else [text])  # KServe takes that for a placeholder, so it is a patch


WHOLE = [
    service(
        nodeSelector={"pool": "a"},
        tolerations=[{"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}],
        affinity={"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1}]}},
        labels={"kueue.x-k8s.io/queue-name": "q", "kueue.x-k8s.io/priority-class": "high"},
        minReplicas=1,
        scaleMetric="cpu",
        volumes=[{"name": "v", "secret": {"secretName": "s"}}],
        model=model(
            env=[{"name": "A", "value": "1"}],
            ports=[{"name": "h2c", "containerPort": 1}],
            resources={"requests": {"cpu": "1"}, "limits": {"cpu": "2"}},
            readinessProbe={"httpGet": {"path": "/", "port": 1}},
            volumeMounts=[{"name": "v", "mountPath": "/v"}],
            storage={"key": "k", "parameters": {"a": "b"}},
        ),
    ),
    kueue("Topology", "t", levels=[{"nodeLabel": "rack"}]),
    kueue("ResourceFlavor", "a", nodeLabels={"pool": "a"}, topologyName="t", tolerations=[{"key": "gpu"}]),
    kueue(
        "ClusterQueue",
        "q",
        cohortName="c",
        namespaceSelector={
            "matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["x"]}]
        },
        preemption={"borrowWithinCohort": {"policy": "Never", "maxPriorityThreshold": 1}},
        fairSharing={"weight": "1"},
        admissionChecksStrategy={"admissionChecks": [{"name": "c", "onFlavors": ["a"]}]},
        resourceGroups=[group(a={"cpu": {"nominalQuota": "1", "borrowingLimit": "1"}})],
    ),
    kueue("LocalQueue", "q", "x", clusterQueue="q"),
    kueue("Cohort", "c", parentName="root"),
    kueue("AdmissionCheck", "c", controllerName="a/b", parameters={"apiGroup": "g", "kind": "K", "name": "n"}),
    kueue("WorkloadPriorityClass", "high") | {"value": 1},
]
ODD = ["Not A Name", "", "x", -1, 2**40, 1.5, True, [], ["x"], [{}], {}, {"name": "x"}, "missing"]


def paths(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if key not in ("apiVersion", "kind", "metadata") or len(path) > 1:
            yield (*path, key)
        yield from paths(item, (*path, key))


PATHS = [path for path in paths(WHOLE) if len(path) > 1 and path[1:] != ("metadata", "name")]


def spelt(body):
    """As text, so that True is not 1. Only a quantity may be respelt."""

    def canonical(value, path):
        if isinstance(value, dict):
            return {key: canonical(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [canonical(item, (*path, 0)) for item in value]
        return str(amount) if is_quantity_field(path) and (amount := Quantity.maybe(value)) is not None else value

    return json.dumps(canonical(body, ()), sort_keys=True)


def damaged(changes):
    objects = json.loads(json.dumps(WHOLE))
    for (*path, last), value in sorted(changes, key=lambda change: -len(change[0])):
        holder = objects
        for part in path:
            holder = holder[part]
        holder[last] = deepcopy(value)
        if value == "missing" and isinstance(holder, dict):
            del holder[last]
    return objects


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(PATHS), st.sampled_from(ODD)), min_size=1, max_size=4))
def test_a_value_of_any_shape_in_any_place_is_kept(importer, changes):
    objects = damaged(changes)
    found = [cleaned(obj).body for obj in import_again(importer, objects).objects if not is_part_of_job(obj.body)]
    wanted = [cleaned(Object(body, {})).body for body in objects]
    assert sorted(map(spelt, found)) == sorted(map(spelt, wanted))
