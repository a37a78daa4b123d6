"""What `kgen check` takes."""

import pytest

BROKEN = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, name: b}\n"


def errors(project, *arguments):
    return [(each["file"], each["code"]) for each in project.findings(*arguments) if each["severity"] == "error"]


def test_environments_files_folders_and_standard_input_mix(project):
    project.env("queus: {}")
    project.write("one.yaml", BROKEN)
    project.write("folder/deep/two.yml", BROKEN)
    result = project.run("check", "demo", "one.yaml", "folder", "-", "one.yaml", input=BROKEN)
    assert result.exit_code == 1
    for name in ("environments/demo/kgen.yaml:2", "one.yaml:3", "folder/deep/two.yml:3", "<stdin>:3"):
        assert f"--> {name}" in result.stdout
    assert "4 errors" in result.stdout


def test_all_manifests_are_checked_together(project):
    cohort = "apiVersion: kueue.x-k8s.io/v1beta2\nkind: Cohort\nmetadata: {name: %s}\nspec: {parentName: %s}\n"
    project.write("a.yaml", cohort % ("a", "b"))
    assert "cycle" not in project.run("check", "a.yaml").stdout
    assert "cycle" in project.run("check", "a.yaml", "-", input=cohort % ("b", "a")).stdout


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("any.yaml", "apiVersion: kgen/v1\nqueus: {}", "input/unknown-key"),
        ("any.json", '{\n  "apiVersion": "kgen/v1", "queus": {}}', "input/unknown-key"),
        ("kgen.yaml", "queues: {}", "input/missing-key"),
        ("kgen.yaml", "queues: {", "input/syntax"),
    ],
)
def test_an_environment_is_known_by_its_name_or_its_api_version(project, name, text, code):
    project.write(f"folder/{name}", text)
    assert errors(project, f"folder/{name}") == errors(project, "folder") == [(f"folder/{name}", code)]


def test_a_repository_is_checked_without_its_output_bases_and_other_yaml(project):
    project.write("environments/base.yaml", "apiVersion: kgen/v1\ninferenceServices: {half: {}}")
    project.env("extends: ../base.yaml\ninferenceServices: {half: null}")
    project.write("environments/demo/rendered/cluster/old.yaml", BROKEN)
    project.write("chart/values.yaml", "replicas: 1")
    project.write("chart/Chart.yaml", "apiVersion: v2\nname: chart")
    project.write("apps/slip.yaml", "apiVersion: v1\nKind: ConfigMap")
    assert errors(project, ".") == [("apps/slip.yaml", "input/not-an-object")]
    assert errors(project, "chart/values.yaml") == [("chart/values.yaml", "input/not-an-object")]


@pytest.mark.parametrize(
    ("argument", "piped", "words"),
    [
        ("dmeo", "", "did you mean demo?"),
        ("empty", "", "no manifests"),
        ("-", "", "holds no manifests"),
        ("-", "apiVersion: kgen/v1", "name the file"),
    ],
)
def test_nothing_to_check_is_no_pass(project, argument, piped, words):
    project.env("")
    (project.root / "empty").mkdir()
    result = project.run("check", argument, input=piped)
    assert (result.exit_code, words in result.stderr) == (2, True)
