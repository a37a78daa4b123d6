"""`ignore`."""

import pytest

SERVICES = """
namespace: serving
inferenceServices:
  web: {predictor: {image: nginx}}
  web-2: {predictor: {image: nginx}}
"""


def codes(project, entry, text=SERVICES):
    project.env(f"{text}\nignore: [{{reason: test, {entry}}}]")
    return [(each["code"], each["help"]) for each in project.findings() if each["severity"] != "note"]


@pytest.mark.parametrize(
    ("at", "left"),
    [("''", 0), ("inferenceServices", 0), ("inferenceServices.web", 1), ("inferenceServices.web.predictor.image", 1)],
)
def test_an_entry_covers_whole_parts_of_a_path(project, at, left):
    assert [code for code, _ in codes(project, f"code: image/bare-name, at: {at}")] == ["image/bare-name"] * left
    assert project.run("check", "--strict").exit_code == left


def test_an_entry_that_matches_nothing_says_where_the_code_is(project):
    found = dict(codes(project, "code: image/bare-name, at: inferenceServices.we"))
    assert found.keys() == {"image/bare-name", "ignore/unused"}
    assert "inferenceServices.web-2.predictor.image" in found["ignore/unused"]


def test_an_unknown_code_gets_the_nearest(project):
    assert ("ignore/unknown-code", "did you mean image/bare-name?") in codes(project, "code: image/bear-name")


def test_a_rules_error_can_be_silenced_and_then_renders(project):
    text = "namespace: a\ninferenceServices: {web: {predictor: {image: a/b, resources: {cpu: 2}, limits: {cpu: 1}}}}"
    project.env(text)
    [code] = [each["code"] for each in project.findings() if each["severity"] == "error"]
    assert codes(project, f"code: {code}", text) == []
    assert project.run("render").exit_code == 0


@pytest.mark.parametrize(
    ("text", "code"), [("queus: {}", "input/unknown-key"), ("namespaces: {A: {}}", "input/invalid-name")]
)
def test_an_error_that_leaves_no_output_stays(project, text, code):
    assert [each for each, _ in codes(project, f"code: {code}", text)] == [code, "ignore/cannot-silence"]
    assert project.run("render").exit_code == 1


def test_an_entry_for_a_check_that_did_not_run_is_left_alone(project):
    assert codes(project, "code: schema/cel-rule", "") == []


def test_an_inherited_entry_that_matches_nothing_is_only_a_note(project):
    project.write("environments/base.yaml", "ignore: [{code: image/bare-name, reason: test}]")
    project.env("extends: ../base.yaml")
    assert [(each["code"], each["severity"]) for each in project.findings()] == [("ignore/unused", "note")]
