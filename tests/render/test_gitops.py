import pytest
import yaml

from tests.support.building import build, rendered

WAVE = "argocd.argoproj.io/sync-wave"


@pytest.mark.parametrize(
    ("written", "destination"),
    [("east", {"name": "east"}), ("'https://k.example.com'", {"server": "https://k.example.com"})],
)
def test_destination(project, written, destination):
    files = build(project, f"gitops: {{repo: r, destination: {written}}}").files()
    assert yaml.safe_load(files["gitops/application.yaml"])["spec"]["destination"] == destination


def test_included_manifests_are_owned_and_read_as_kubectl_reads_them(project):
    project.write(
        "environments/demo/extra/a.yaml",
        f"""
        apiVersion: v1
        kind: List
        items:
        - apiVersion: v1
          kind: ConfigMap
          metadata: {{name: a, annotations: {{{WAVE}: "-1"}}}}
          immutable: yes
          mode: 0644
        """,
    )
    body = rendered(project, "manifests: [.]")["ConfigMap/a"]
    assert (body["immutable"], body["mode"], body["metadata"]["annotations"][WAVE]) == (True, 420, "-1")
    assert body["metadata"]["labels"] == {"app.kubernetes.io/managed-by": "kgen", "kgen/environment": "demo"}


@pytest.mark.parametrize(
    ("context", "external", "clash"), [("one", False, True), ("two", False, False), ("one", True, False)]
)
def test_environments_on_one_cluster_cannot_render_the_same_object(project, context, external, clash):
    project.env("cluster: {context: one}\nqueues: {q: {}}", "a")
    project.env(f"cluster: {{context: {context}}}\nqueues: {{q: {{external: {external}}}}}", "b")
    for arguments in (["a"], ["b"], []):
        assert ("input/shared-object" in [finding["code"] for finding in project.findings(*arguments)]) == clash


@pytest.mark.parametrize(
    ("text", "help"),
    [
        ("namespaces: {a: {}}", "remove it"),
        ("gitops: {repo: r, name: ml}", "another name"),
        ("queues: {q: {external: true, namespaces: [a]}}", "localQueues"),
    ],
)
def test_the_fix_for_a_shared_object_is_one_that_its_entry_takes(project, monkeypatch, text, help):
    for name in "ab":
        folder = project.env(f"cluster: {{context: one}}\n{text}", name)
    (folder / "below").mkdir()
    monkeypatch.chdir(folder / "below")
    [finding] = [finding for finding in project.findings("..") if finding["code"] == "input/shared-object"]
    assert help in finding["help"]
    assert "set external" not in finding["help"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("notes.txt", "", "no manifests"),
        ("a.yaml", "# emptied", "no Kubernetes object"),
        ("kustomization.yaml", "{namespace: a, resources: []}", "no Kubernetes object"),
        ("kustomization.yaml", "{kind: Component, namespace: a}", "is a Component"),
    ],
)
def test_manifests_that_bring_in_nothing_are_reported(project, name, content, words):
    project.write(f"environments/demo/extra/{name}", content)
    [finding] = build(project, "manifests: [extra]").findings
    assert (finding.severity, finding.code) == ("warning", "input/not-an-object")
    assert words in finding.message
