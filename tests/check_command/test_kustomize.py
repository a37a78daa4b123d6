"""A Kustomize folder means what the real Kustomize builds, to check, import and `manifests` alike."""

import subprocess
from textwrap import indent

import pytest
import yaml

from tests.support import programs
from tests.support.building import build, errors
from tests.support.web import Web

DEPLOYMENT = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: "nginx:1.27", env: [{name: A, value: on}]}
        - {name: side, image: "busybox:1.37"}
"""
PATCH = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: side
          imagePullPolicy: %s
"""
OVERLAY = """
namespace: prod
namePrefix: p-
resources:
  - ../base
  # - old.yaml
components: [../extra]
patches: [{path: patch.yaml}]
transformers: [transformer.yaml]
configMapGenerator: [{name: settings, envs: [.env], files: [other=data/a.txt]}]
"""
ENVIRONMENT = "manifests: [../../app/prod]"


@pytest.fixture(autouse=True)
def app(project):
    programs.find("kustomize")
    project.write("app/base/kustomization.yaml", "resources: [web.yaml]")
    project.write("app/base/web.yaml", DEPLOYMENT)
    project.write("app/extra/Kustomization", "{kind: Component, commonAnnotations: {owner: ml}}")
    project.write("app/prod/kustomization.yaml", OVERLAY)
    project.write("app/prod/patch.yaml", PATCH % "Always")
    project.write("app/prod/.env", "LEVEL=info")
    project.write("app/prod/data/a.txt", "text")
    transformer = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: ops.json, target: %s}"
    project.write("app/prod/transformer.yaml", transformer % "{kind: Deployment}")
    project.write("app/prod/ops.json", '[{"op": "add", "path": "/spec/replicas", "value": 3}]')
    project.write("app/prod/old.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: Old}}")


def faults(project, *paths):
    return [each for each in project.findings(*paths) if each["severity"] == "error"]


def without_marks(objects):
    for obj in objects:
        obj["metadata"].pop("labels", None)
        annotations = obj["metadata"]["annotations"].items()
        obj["metadata"]["annotations"] = {key: value for key, value in annotations if not key.startswith("argocd.")}
    return sorted(objects, key=lambda obj: obj["kind"])


def only_on_path(project, monkeypatch, *names):
    (folder := project.root / "bin").mkdir()
    for name in names:
        (folder / name).symlink_to(programs.find(name))
    monkeypatch.setenv("PATH", str(folder))


@pytest.mark.parametrize("way", ["manifests", "import", "kubectl"])
def test_the_objects_are_those_that_kustomize_builds(project, monkeypatch, way):
    printed = subprocess.check_output([programs.find("kustomize"), "build", "app/prod"])
    if way == "kubectl":
        only_on_path(project, monkeypatch, "kubectl")
    if way == "import":
        assert project.run("import", "app", "-o", "environments/demo").exit_code == 0
    else:
        project.env(ENVIRONMENT)
    assert project.run("render").exit_code == 0
    assert without_marks(project.manifests()) == without_marks(list(yaml.safe_load_all(printed)))


@pytest.mark.parametrize(
    "paths", [["app"], ["app/prod"], ["app/prod/patch.yaml", "app/prod/kustomization.yaml"], ["app/base", "app/prod"]]
)
def test_patches_and_unlisted_files_are_no_objects(project, paths):
    findings = project.findings(*paths)
    assert {each["severity"] for each in findings} <= {"note"}
    unlisted = [each["message"] for each in findings if each["code"] == "input/kustomize-unlisted"]
    assert unlisted == ([] if paths[0].endswith(".yaml") else ["not checked, as no build takes it in: old.yaml"])


def test_an_unlisted_file_is_checked_when_it_is_named(project):
    assert [each["file"] for each in faults(project, "app", "app/prod/old.yaml")] == ["app/prod/old.yaml"]


def test_overlays_are_alternatives(project):
    project.write("app/dev/kustomization.yaml", "{namespace: prod, namePrefix: p-, resources: [../base]}")
    assert faults(project, "app") == []


OPERATION = "- op: add\n  path: /spec/template/spec/containers/1/imagePullPolicy\n  value: Often\n"
INLINE = "resources: [../base]\npatches:\n  - target: {kind: Deployment}\n    patch: |\n"


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("base/web.yaml", DEPLOYMENT.replace('1.27",', '1.27", imagePullPolicy: Often,'), 10),
        ("prod/patch.yaml", PATCH % "Often", 9),
        ("prod/kustomization.yaml", "resources: [../base]\nnamespace: Prod", 2),
        ("prod/kustomization.yaml", "resources: [../base]\nconfigMapGenerator:\n  - name: a\n  - name: B", 4),
        ("prod/kustomization.yaml", INLINE + indent(OPERATION, " " * 6), 7),
        ("prod/kustomization.yaml", INLINE + indent(PATCH % "Often", " " * 6), 14),
        ("prod/kustomization.yaml", "resources:\n  - ../base\n  - absent.yaml", 3),
        ("prod/kustomization.yaml", "resources:\n  - ../base\n  - ../prod", 3),
        ("prod/kustomization.yaml", "resources:\n  - ../base\n  - data", 3),
        ("prod/kustomization.yaml", "resources: [old.yaml]\nresources: [../base]", 2),
        ("prod/kustomization.yaml", "resources:\n\t- ../base", 2),
        ("base/web.yaml", DEPLOYMENT.replace("    spec:", "\tspec:"), 8),
        ("base/web.yaml", DEPLOYMENT.replace("value: on", "value: \u201con\u201d"), 10),
    ],
)
def test_a_finding_points_at_what_wrote_the_value(project, name, text, line):
    project.write(f"app/{name}", text)
    assert [(each["file"], each["line"]) for each in faults(project, "app/prod")] == [(f"app/{name}", line)]


def test_a_failed_build_gives_kustomizes_cause_in_the_users_paths(project):
    project.write("app/base/kustomization.yaml", "resources: [web.yaml, twin.yaml]")
    project.write("app/base/twin.yaml", DEPLOYMENT)
    [finding] = faults(project, "app")
    assert finding["code"] == "input/kustomize-failed"
    assert "already registered id: Deployment.v1.apps/web" in finding["message"]
    assert "kgen-kustomize" not in finding["message"]


@pytest.mark.parametrize(
    "text",
    [
        "secretGenerator: [{name: s, literals: [hunter2]}]",
        "secretGenerator: [{name: S, literals: [a=hunter2]}]",
        "patches:\n  - patch: |\n      stringData: {a: hunter2}",
        "patchesStrategicMerge:\n  - |\n    stringData: {a: hunter2}",
        "resources: [secret.yaml]",
    ],
)
def test_no_failure_quotes_a_secret(project, text):
    project.write("app/prod/secret.yaml", "{apiVersion: v1, kind: Secret, stringData: {a: hunter2}}")
    project.write("app/prod/kustomization.yaml", text + "\n")
    result = project.run("check", "app/prod")
    assert (result.exit_code, "hunter2" in result.output) == (1, False), result.output


@pytest.mark.parametrize(
    "text",
    [
        "resources: ['URL/a.yaml']",
        "Components: ['URL/org/repo//a?ref=v1']",
        "patches: [{path: 'URL/a.yaml'}]",
        "configMapGenerator: [{name: a, files: ['a=URL/a']}]",
        "transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: \"URL/a\"}']",
        "helmCharts: [{name: a, repo: 'URL'}]",
        "generators: ['{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}}']",
    ],
)
def test_what_needs_more_than_committed_files_is_not_built(project, text):
    with Web(lambda request: (404, {}, b"")) as web:
        project.write("app/base/kustomization.yaml", text.replace("URL", web.url))
        [refused] = errors(project, ENVIRONMENT)
        assert (refused.code, refused.location.file) == ("input/kustomize-not-built", "app/base/kustomization.yaml")
        assert ("note", refused.code) in [(each["severity"], each["code"]) for each in project.findings("app")]
        assert "warning[import/kustomization-not-built]" in project.run("import", "app", "-o", "new").output
    assert web.requests == []


def test_files_outside_the_folder_are_checked_as_flux_would_and_not_rendered(project):
    project.write("app/prod/kustomization.yaml", "resources: [../base/web.yaml]")
    assert faults(project, "app/prod") == []
    [finding] = errors(project, ENVIRONMENT)
    assert "'app/base/web.yaml' is not in or below 'app/prod'" in finding.message


def test_text_at_the_end_of_an_object_keeps_its_line_end(project):
    widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: %s}\nscript: |\n  one\n  ---\n"
    project.write("app/base/web.yaml", "---\n".join(widget % name for name in "ab"))
    assert [obj.body["script"] for obj in build(project, "manifests: [../../app/base]").objects] == ["one\n---\n"] * 2


def test_symlinks_are_followed(project):
    (project.root / "app/base").rename(project.root / "elsewhere")
    (project.root / "app/base").symlink_to("../elsewhere")
    assert sorted(obj.kind for obj in build(project, ENVIRONMENT).objects) == ["ConfigMap", "Deployment"]


def test_folders_that_share_a_linked_kustomization_are_each_built(project):
    project.write("app/twin/web.yaml", DEPLOYMENT.replace("name: web}", "name: Twin}"))
    (project.root / "app/twin/kustomization.yaml").symlink_to("../base/kustomization.yaml")
    assert [each["file"] for each in faults(project, "app")] == ["app/twin/web.yaml"]


@pytest.mark.parametrize(("end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-16"), ("\r\n", "utf-8-sig")])
def test_no_document_is_lost_however_the_file_was_saved(project, end, encoding):
    text = "---\n".join(f"apiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: {name}}}\n" for name in "ab")
    project.write("app/base/web.yaml", text.replace("\n", end).encode(encoding))
    assert [obj.name for obj in build(project, "manifests: [../../app/base]").objects] == ["a", "b"]


def test_the_users_own_build_metadata_is_kept(project):
    project.write("app/prod/kustomization.yaml", "resources: [../base]\nbuildMetadata: [originAnnotations]")
    [obj] = build(project, ENVIRONMENT).objects
    assert obj.body["metadata"]["annotations"]["config.kubernetes.io/origin"] == "path: ../base/web.yaml\n"


def test_output_is_not_input(project):
    project.env("namespaces: {a: {}}")
    project.run("render")
    project.write("environments/demo/kustomization.yaml", "resources: [rendered/cluster]")
    assert [each.code for each in errors(project, "manifests: [.]")] == ["input/kustomize-not-built"]


def test_without_the_program_only_kgens_own_output_can_be_read(project, monkeypatch):
    only_on_path(project, monkeypatch)
    result = project.run("check", "app")
    assert (result.exit_code, "neither kustomize nor kubectl" in result.output) == (2, True)
    project.env("namespaces: {a: {}}")
    project.run("render")
    assert faults(project, "environments/demo/rendered/cluster") == []
