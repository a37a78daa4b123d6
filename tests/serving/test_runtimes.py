"""What each release ships, what its images run on, and which runtimes may stand beside one another."""

import pytest
import yaml

from kgen.core.versions import Version
from kgen.systems.kserve.pods.runtimes import Model, Runtimes
from tests.rules import seeds
from tests.rules.checking import changed, findings, problems, table, verdict

RUNTIME = yaml.safe_load("""
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: one, namespace: ml}
spec:
  protocolVersions: [v1]
  supportedModelFormats: [{name: sklearn, version: "1", autoSelect: true, priority: 1}]
  containers: [{name: kserve-container, image: "server:1"}]
""")
FORMAT, CLUSTER = "spec supportedModelFormats 0", "kind = ClusterServingRuntime; metadata namespace = ~"


@pytest.mark.parametrize(
    ("model", "first", "last"),
    [
        (Model("sklearn"), 15, 20),
        (Model("vLLM"), 20, 20),
        (Model("autogluon"), 20, 20),
        (Model("xgboost", "1"), 15, 16),
        (Model("xgboost", "2"), 17, 20),
        (Model("xgboost", "2", "v2"), 15, 20),
        (Model("lightgbm", "3"), 15, 16),
        (Model("lightgbm", "4"), 17, 20),
        (Model("sklearn", runtime="kserve-predictiveserver"), 17, 20),
    ],
)
def test_the_releases_that_serve_a_model(model, first, last):
    serving = [minor for minor in range(15, 21) if Runtimes((), Version(0, minor)).choose(model, "ml")]
    assert serving == list(range(first, last + 1))


@pytest.mark.parametrize(
    ("model", "release"),
    [
        ({"modelFormat": {"name": "vLLM"}}, "0.20"),
        ({"modelFormat": {"name": "xgboost", "version": "2"}}, "0.17"),
        ({"modelFormat": {"name": "sklearn"}, "runtime": "kserve-predictiveserver"}, "0.17"),
    ],
)
def test_a_later_releases_runtime_is_named(model, release):
    [found] = problems(seeds.service({"model": model}), kserve={"version": "0.16"})
    assert (found.severity, found.code) == ("warning", "kserve/no-runtime")
    assert found.message.endswith(f"came in {release}")


@pytest.mark.parametrize(
    ("arch", "keys", "lacking"),
    [
        ("amd64", "model: {format: huggingface, uri: 'hf://a/b'}", []),
        ("arm64", "model: {format: sklearn, uri: 's3://a/b'}", []),
        ("arm64", "model: {format: huggingface, uri: 'hf://a/b'}", ["kserve-huggingfaceserver"]),
        ("ppc64le", "model: {format: sklearn, uri: 's3://a/b'}", ["kserve-sklearnserver", "storage initializer"]),
        ("ppc64le", "model: {format: sklearn, uri: 'pvc://a/b'}", ["kserve-sklearnserver"]),
        ("ppc64le", "image: example/server, env: {STORAGE_URI: 's3://a/b'}", ["storage initializer"]),
        ("ppc64le", "image: example/server", []),
    ],
)
def test_kserves_images_must_suit_the_platform(project, arch, keys, lacking):
    text = f"platforms: {{p: {{arch: {arch}, labels: {{pool: p}}}}}}\n"
    found = findings(project, f"{text}inferenceServices: {{m: {{predictor: {{platform: p, {keys}}}}}}}")
    assert {(each.severity, each.code) for each in found} <= {("warning", "kserve/lacks-architecture")}
    assert sorted(each.message.partition(" its ")[2].partition(" for ")[0] for each in found) == lacking


def test_images_of_ones_own_take_the_place_of_kserves():
    model = {"modelFormat": {"name": "sklearn"}, "storageUri": "s3://a/b"}
    body = seeds.service({"model": model, "nodeSelector": {"kubernetes.io/arch": "s390x"}}, "Standard")
    storage = RUNTIME | {"kind": "ClusterStorageContainer", "spec": {}, "metadata": {"name": "default"}}
    assert len(problems(body)) == 2
    assert problems(body, RUNTIME, storage) == []
    assert problems(changed(body, "spec predictor model image = own:1"), storage) == []


def test_another_projects_image_is_not_checked(project):
    text = "inferenceServices: {m: {predictor: {platform: p, model: {format: triton}}}}"
    project.env(f"platforms: {{p: {{arch: arm64, labels: {{pool: p}}}}}}\n{text}")
    [found] = [each for each in project.findings("demo") if each["code"] == "image/not-checked"]
    assert "kserve-tritonserver" in found["message"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    table(f"""
     -> kserve/runtime-priority
    {FORMAT} name = SKLearn -> kserve/runtime-priority
    spec protocolVersions = [v2, v1] -> kserve/runtime-priority
    {FORMAT} priority = 2 -> ok
    {FORMAT} priority = ~ -> ok
    {FORMAT} version = ~ -> ok
    {FORMAT} autoSelect = false -> ok
    spec protocolVersions = [v2] -> ok
    spec protocolVersions = ~ -> ok
    spec multiModel = true -> ok
    spec disabled = true -> ok
    metadata namespace = other -> ok
    {CLUSTER} -> warning kserve/runtime-priority
    {CLUSTER}; metadata name = kserve-sklearnserver -> ok
    {CLUSTER}; {FORMAT} priority = 5 -> ok
    """),
)
def test_a_second_runtime(changes, expected):
    assert verdict(problems(RUNTIME, changed(RUNTIME, f"metadata name = two; {changes}"))) == expected


@pytest.mark.parametrize(("version", "expected"), [("0.16", "warning kserve/runtime-priority"), ("0.17", "")])
def test_a_shipped_rival_goes_by_release(version, expected):
    runtime = changed(RUNTIME, f"{CLUSTER}; {FORMAT} name = xgboost")
    assert verdict(problems(runtime, kserve={"version": version})) == expected


def test_one_format_has_one_priority_in_a_runtime():
    mixed = changed(RUNTIME, "spec supportedModelFormats 1 = {name: sklearn, autoSelect: true, priority: 7}")
    assert verdict(problems(mixed)) == "warning kserve/runtime-priority"
    assert verdict(problems(changed(mixed, f"{CLUSTER}; {FORMAT} priority = 6"))) == "kserve/runtime-priority"
