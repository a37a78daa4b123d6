import subprocess

import pytest

from kgen.source import limits
from tests.support.building import errors

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500))
LONG_TEXT = f"a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 100}]"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("a: " + "[" * 100_000 + "]" * 100_000, "100 levels", id="nesting"),
        pytest.param(CHAIN, "100 levels", id="nesting-through-aliases"),
        pytest.param(LAUGHS, "500,000 values", id="aliases"),
        pytest.param(LONG_TEXT, "500,000 values", id="aliases-of-text"),
        pytest.param(f"a: [{'1,' * limits.VALUES}]", "500,000 values", id="values"),
        pytest.param("#" * (limits.FILE_BYTES + 1), "16 MiB", id="size"),
    ],
)
def test_a_file_past_a_limit_is_refused_by_name(project, text, words):
    [finding] = errors(project, text)
    assert finding.code == "input/limit"
    assert "environments/demo/kgen.yaml" in finding.message
    assert words in finding.message


@pytest.mark.parametrize("file", ["s.py", "r.txt"])
def test_a_steps_files_have_a_lower_limit(project, file):
    project.write("environments/demo/s.py", "def f(): pass")
    project.write("environments/demo/r.txt", "numpy")
    project.write(f"environments/demo/{file}", "x\n" * limits.SOURCE_BYTES)
    step = "{image: 'python:3.12', python: 's.py:f', requirements: r.txt}"
    [finding] = errors(project, f"pipelines: {{p: {{steps: {{s: {step}}}}}}}")
    assert finding.message == f"environments/demo/{file} is larger than the limit of 1 MiB"


def test_a_long_value_is_not_quoted_whole(project):
    [finding] = errors(project, f"namespace: {'a' * 100_000}")
    assert len(finding.message) < 2100
    assert finding.message.endswith("is not a valid Kubernetes name")


def test_depth_of_extends(project):
    for level in range(40):
        project.write(f"environments/{level}.yaml", f"extends: {level + 1}.yaml")
    [finding] = errors(project, "extends: ../0.yaml")
    assert "32 levels" in finding.message


def test_a_lattice_of_bases_is_read_once_a_file(project):
    for level in range(30):
        project.write(f"environments/{level}.yaml", f"extends: [{level + 1}.yaml, {level + 1}.yaml]")
    project.write("environments/30.yaml", "namespace: a")
    assert errors(project, "extends: ../0.yaml") == []


@pytest.mark.parametrize(
    "text",
    [
        "platforms: {a: {nodes: %s}}",
        "platforms: {a: {node: {cpu: %s}}}",
        "queues: {a: {patch: {x: %s}}}",
        "pipelines: {a: {params: {x: %s}}}",
    ],
)
@pytest.mark.parametrize("digits", [limits.NUMBER_CHARACTERS + 1, 100_000])
def test_a_huge_number(project, text, digits):
    [finding] = errors(project, text % ("9" * digits))
    assert "limit" in finding.message + finding.help
    assert len(finding.message) < 200


def test_a_huge_number_in_a_manifest(project):
    project.write("environments/demo/m.yaml", f"kind: X\nspec: {'9' * 100_000}")
    [finding] = errors(project, "manifests: [m.yaml]")
    assert (finding.code, finding.location.file) == ("input/limit", "environments/demo/m.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "extends: %s",
        "manifests: [%s]",
        "pipelines: {p: {steps: {s: {image: 'python:3.12', python: '%s:f'}}}}",
        "pipelines: {p: {steps: {s: {component: %s}}}}",
    ],
)
@pytest.mark.parametrize("path", ["../../../private.yaml", "link.yaml", "../../.git/private.yaml"])
def test_nothing_is_read_from_outside_the_work_tree(project, text, path):
    subprocess.run(["git", "init", "-q"], check=True)
    for name in ("../private.yaml", ".git/private.yaml"):
        project.write(name, "hunter2: [")
    folder = project.env(text % path)
    (folder / "link.yaml").symlink_to("../../../private.yaml")
    result = project.run("check")
    assert "input/outside-work-tree" in result.output
    assert "hunter2" not in result.output
