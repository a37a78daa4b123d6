"""`waitForPodsReady` and `fairSharing` merged into Kueue's installed configuration."""

from textwrap import indent

import pytest
import yaml

from tests.support import shared

KEY = "controller_manager_config.yaml"
BOTH = ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]
HEAD = "apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\n"


def merged(project, installed, settings):
    project.write("environments/demo/installed.yaml", installed.encode())
    folder = project.env(f"cluster: {{kueue: {{config: installed.yaml, {settings}}}}}")
    result = project.run("render", "demo")
    assert result.exit_code == 0, result.output
    return (folder / "rendered/patches/kueue/configuration.yaml").read_text()


def comments(text):
    return [line.strip() for line in text.splitlines() if line.strip().startswith("#")]


@pytest.mark.parametrize("in_config_map", [False, True])
@pytest.mark.parametrize(("version", "switch"), [("0.14", {"enable": True}), ("0.19", {})])
def test_nothing_of_the_shipped_configuration_is_lost(project, version, switch, in_config_map):
    shipped = shared.path("upstream", f"kueue-{version}", "config", KEY).read_text()
    holder = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: m}} # ours\ndata:\n  other: 'yes'\n  {KEY}: |\n"
    installed = holder + indent(shipped, "    ") if in_config_map else shipped
    text = merged(project, installed, f"version: '{version}', waitForPodsReady: {{timeout: 10m}}, fairSharing: true")
    assert comments(text)[2:] == comments(installed)
    body = yaml.safe_load(text)
    if in_config_map:
        assert "# ours" in text
        assert (body["metadata"], body["data"]["other"]) == ({"name": "m"}, "yes")
        body = yaml.safe_load(body["data"][KEY])
    blocks = {"waitForPodsReady": switch | {"timeout": "10m"}, "fairSharing": switch | {"preemptionStrategies": BOTH}}
    assert body == yaml.safe_load(shipped) | blocks


def test_keys_merge_into_a_block_that_is_there(project):
    block = "waitForPodsReady:\n  timeout: 1h # slow\n  requeuingStrategy:\n    backoffLimitCount: null\n"
    installed = f"---\n{HEAD}{block}featureGates: {{DisableWaitForPodsReady: true, Other: on}}\n"
    text = merged(
        project, installed, "waitForPodsReady: {blockAdmission: false, requeuingStrategy: {backoffMaxSeconds: 9}}"
    )
    assert "timeout: 1h # slow" in text
    body = yaml.safe_load(text)
    strategy = {"backoffLimitCount": None, "backoffMaxSeconds": 9}
    assert body["waitForPodsReady"] == {"timeout": "1h", "blockAdmission": False, "requeuingStrategy": strategy}
    assert body["featureGates"] == {"DisableWaitForPodsReady": False, "Other": True}


@pytest.mark.parametrize(
    ("version", "api", "expected"),
    [("0.18", "v1beta2", {"timeout": "5m"}), ("0.19", "v1beta2", {}), ("0.19", "v1beta1", {"enable": True})],
)
def test_the_spelling_follows_the_release_and_the_file(project, version, api, expected):
    text = merged(project, HEAD.replace("v1beta2", api), f"version: '{version}', waitForPodsReady: true")
    assert yaml.safe_load(text)["waitForPodsReady"] == expected


def test_a_configuration_that_is_only_read_gives_no_patch(project):
    project.write("environments/demo/installed.yaml", HEAD)
    folder = project.env("cluster: {kueue: {config: installed.yaml}}")
    assert project.run("render", "demo").exit_code == 0
    assert not (folder / "rendered/patches").exists()


@pytest.mark.parametrize(
    ("installed", "settings", "code"),
    [
        (HEAD, "config: absent.yaml", "input/unreadable-file"),
        (HEAD, "fairSharing: true", "queue/no-configuration"),
        ("", "config: installed.yaml", "queue/invalid-configuration"),
        ("a: [", "config: installed.yaml", "input/syntax"),
        (f"{HEAD}---\n{HEAD}", "config: installed.yaml", "queue/invalid-configuration"),
        (
            f"apiVersion: v1\nkind: ConfigMap\ndata: {{{KEY}: 'a: ['}}",
            "config: installed.yaml",
            "queue/invalid-configuration",
        ),
        (HEAD, "config: installed.yaml, waitForPodsReady: {timeout: 2d}", "input/invalid-value"),
        (HEAD, "config: installed.yaml, waitForPodsReady: {timeout: 0s}", "input/invalid-value"),
        (HEAD, "config: installed.yaml, fairSharing: {preemptionStrategies: []}", "input/invalid-value"),
    ],
)
def test_bad_input_gets_one_error(project, installed, settings, code):
    project.write("environments/demo/installed.yaml", installed)
    project.env(f"cluster: {{kueue: {{{settings}}}}}")
    assert [f["code"] for f in project.findings("demo") if f["severity"] == "error"] == [code]
