"""`kgen check --kubeconform`, on recorded output."""

import pytest

from tests.support import kubeconform

WIDGET = """
apiVersion: example.com/v1
kind: Widget
metadata:
  name: demo
  labels: {example.com/tier: 1}
spec:
  size: 1
  mdoe: Fast
  word: null
  ports: [{port: 1}, {port: http}]
"""


@pytest.fixture
def demo(project, widget_crd):
    project.run("schemas", "pull", "--from", widget_crd)
    project.write(
        "schemas/kueue.x-k8s.io/workloadpriorityclass_v1beta2.json", '{"properties": {"value": {"maximum": 9}}}'
    )
    project.write("environments/demo/widget.yaml", WIDGET)
    project.env("manifests: widget.yaml\nnamespaces: {team: {}}\npriorities:\n  low: 1\n  high: {value: 10}")
    return project


def test_findings_are_traced_to_their_lines_with_local_schemas_alone(demo, monkeypatch, tmp_path):
    arguments = kubeconform.replay(monkeypatch, tmp_path, "environment")
    findings = [each for each in demo.findings("--kubeconform") if each["code"] == "schema/kubeconform"]
    assert [(each["file"].removeprefix("environments/demo/"), each["line"], each["path"]) for each in findings] == [
        ("kgen.yaml", 6, "priorities.high.value"),
        ("widget.yaml", 5, "metadata.labels.example.com/tier"),
        ("widget.yaml", 8, "spec.mdoe"),
        ("widget.yaml", 10, "spec.ports[1].port"),
    ]
    given = arguments.read_text().splitlines()
    [location] = [given[index + 1] for index, each in enumerate(given) if each == "-schema-location"]
    assert location.startswith("./")


def test_a_sound_environment_passes(demo, monkeypatch, tmp_path):
    arguments = kubeconform.replay(monkeypatch, tmp_path, "clean")
    demo.env("priorities: {low: 1}")
    assert demo.findings("--kubeconform") == []
    assert arguments.exists()


def test_a_missing_program_says_how_to_install_it(demo, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = demo.run("check", "--kubeconform")
    assert (result.exit_code, "install" in result.stderr) == (2, True)


@pytest.mark.parametrize("script", ["echo broken >&2; exit 1", "echo []", """echo '{"resources": []}'; exit 1"""])
def test_a_program_that_fails_is_no_pass(demo, monkeypatch, tmp_path, script):
    kubeconform.stand_in(monkeypatch, tmp_path, script)
    result = demo.run("check", "--kubeconform")
    assert (result.exit_code, "gave no report" in result.stderr) == (2, True)


@pytest.mark.parametrize("key", ["$ref", "$schema"])
def test_it_is_not_run_on_a_schema_that_it_would_fetch_from(demo, monkeypatch, tmp_path, closed_url, key):
    arguments = kubeconform.stand_in(monkeypatch, tmp_path, "")
    demo.write("schemas/example.com/widget_v1.json", f'{{"properties": {{"unused": {{"{key}": "{closed_url}/a"}}}}}}')
    result = demo.run("check", "--kubeconform")
    assert (result.exit_code, "would fetch" in result.stderr, arguments.exists()) == (2, True, False)


def test_it_needs_schemas(project, monkeypatch, tmp_path):
    kubeconform.stand_in(monkeypatch, tmp_path, "")
    project.env("priorities: {low: 1}")
    result = project.run("check", "--kubeconform")
    assert (result.exit_code, "kgen schemas pull" in result.stderr) == (2, True)
