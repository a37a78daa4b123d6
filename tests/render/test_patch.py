import pytest

from tests.support.building import build, errors, rendered

BASE = "inferenceServices: {s: {predictor: {image: 'im:1', args: [a], env: {A: a, B: b}, resources: {cpu: 1}}%s}}"


def container_patch(fields):
    return f"patch: {{spec: {{predictor: {{containers: [{{name: kserve-container, {fields}}}]}}}}}}"


def patched(project, fields):
    return rendered(project, BASE % f", {container_patch(fields)}")["InferenceService/s"]["spec"]["predictor"][
        "containers"
    ][0]


@pytest.mark.parametrize(
    ("fields", "env"),
    [
        ("env: [{name: B, value: x}, {name: C, value: c}]", {"A": "a", "B": "x", "C": "c"}),
        ("env: [{name: A, $patch: delete}, {name: Z, $patch: delete}]", {"B": "b"}),
        ("env: [{$patch: replace}, {name: C, value: c}]", {"C": "c"}),
        ("env: []", {}),
    ],
)
def test_named_items_merge_by_name(project, fields, env):
    assert {variable["name"]: variable["value"] for variable in patched(project, fields)["env"]} == env


def test_other_lists_replace_null_removes_and_maps_can_be_replaced(project):
    container = patched(project, "args: [b], env: null, resources: {$patch: replace, limits: {cpu: 0.5}}")
    assert container == {
        "name": "kserve-container",
        "image": "im:1",
        "args": ["b"],
        "resources": {"limits": {"cpu": "500m"}},
    }


def test_scalars_are_typed_by_yaml_1_2(project):
    body = rendered(project, "namespaces: {a: {patch: {x: [on, true, 012, 0o12, 0x12, 1.10, '1', 1e3, 2024-01-01]}}}")
    values = body["Namespace/a"]["x"]
    assert values == ["on", True, 12, 10, 18, 1.1, "1", 1000.0, "2024-01-01"]


def test_patch_is_an_ordinary_name_for_a_label_or_a_variable(project):
    body = rendered(
        project, "inferenceServices: {patch: {labels: {patch: 1}, predictor: {image: 'im:1', env: {patch: 2}}}}"
    )
    assert body["InferenceService/patch"]["metadata"]["labels"]["patch"] == "1"


def test_each_files_patch_applies_in_turn_and_keeps_its_own_lines(project):
    project.write("environments/base.yaml", BASE % f", {container_patch('env: [{name: C, value: c}]')}")
    child = container_patch("env: [{name: D, value: d}, {name: A, $patch: delete}]")
    done = build(project, f"extends: ../base.yaml\ninferenceServices: {{s: {{{child}}}}}")
    [service] = [obj for obj in done.objects if obj.name == "s"]
    env = ("spec", "predictor", "containers", 0, "env")
    assert [each["name"] for each in service.body["spec"]["predictor"]["containers"][0]["env"]] == ["B", "C", "D"]
    found = [done.locate(service.at(*env, index, "value")) for index in range(3)]
    patch = "inferenceServices.s.patch.spec.predictor.containers[0].env[0].value"
    assert [(at.file, at.path) for at in found] == [
        ("environments/base.yaml", "inferenceServices.s.predictor.env.B"),
        ("environments/base.yaml", patch),
        ("environments/demo/kgen.yaml", patch),
    ]


def test_a_patch_changes_nothing_that_another_object_shares(project):
    text = "queues: {q: {localQueues: {a: {namespaces: [x], patch: {spec: {stopPolicy: Hold}}}, b: [x]}}}"
    objects = rendered(project, text)
    assert [objects[f"LocalQueue/x/{name}"]["spec"].get("stopPolicy") for name in "ab"] == ["Hold", None]


@pytest.mark.parametrize("patch", ["{$patch: delete}", "{metadata: null}", "{kind: Pod}", "{spec: {$patch: drop}}"])
def test_a_patch_must_leave_the_object(project, patch):
    assert [finding.code for finding in errors(project, f"queues: {{q: {{patch: {patch}}}}}")] == [
        "input/invalid-patch"
    ]


def test_a_key_with_nothing_after_it_removes_nothing(project):
    whole = rendered(project, "queues: {q: {strategy: StrictFIFO}}")
    assert rendered(project, "queues:\n  q:\n    strategy: StrictFIFO\n    patch:\n      spec:") == whole


@pytest.mark.parametrize(
    "fields", ["tolerations: [{key: a, $patch: delete}]", "$retainKeys: [a]", "$setElementOrder/containers: []"]
)
def test_a_directive_that_cannot_be_followed_is_refused(project, fields):
    predictor = "{image: 'im:1', tolerations: [{key: a}, {key: b}]}"
    text = f"inferenceServices: {{s: {{predictor: {predictor}, patch: {{spec: {{predictor: {{{fields}}}}}}}}}}}"
    assert [finding.code for finding in errors(project, text)] == ["input/invalid-patch"]
