"""Which Secrets and values an environment may hold, and what import and diff put in a credential's place."""

import pytest
import yaml

from kgen.core.objects import Object
from kgen.engine.diff.compare import compare
from kgen.engine.diff.masking import masked_fields
from kgen.engine.diff.pairs import Pair
from tests.support import shared

SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: a, namespace: a}\n"
SOPS = "sops: {mac: 'ENC[AES256_GCM,data:a=]', version: 3.9.0}\nstringData: {a: 'ENC[AES256_GCM,data:b=]'"
SERVICE = """
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: web, namespace: a}
spec:
  predictor:
    model:
      modelFormat: {name: huggingface}
      storageUri: %s
      args: [--api-key, one, --port, "80"]
      env: [{name: MODE, value: fast}, {name: HF_TOKEN, value: two}]
"""


def codes(project, *args):
    return [(each["severity"], each["code"]) for each in project.findings(*args) if each["code"].startswith("secret/")]


@pytest.mark.parametrize(
    "fields",
    [
        "data: {a: aHVudGVyMg==}",
        "stringData: {pin: 4711}",
        """stringData: {.dockerconfigjson: '{"auths": {}}', key.xml: '<a>b</a>'}""",
        "stringdata: {a: b}",
        SOPS + ", b: readable}",
    ],
)
def test_a_readable_secret_is_refused_only_where_it_would_be_rendered(project, fields):
    file = project.write("environments/demo/a.yaml", SECRET + fields)
    project.env("manifests: [a.yaml]")
    assert codes(project) == [("error", "secret/unencrypted")]
    assert codes(project, file) == []


def test_so_is_one_whose_values_are_left_in_kubectls_annotation(project):
    last = """annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data":{"a":"Yg=="}}'}"""
    project.write("environments/demo/a.yaml", SECRET.replace("namespace: a", last))
    project.env("manifests: [a.yaml]")
    assert codes(project) == [("error", "secret/unencrypted")]


@pytest.mark.parametrize(
    "text",
    [
        SECRET + "type: kubernetes.io/service-account-token",
        SECRET + "data: {a: '', b: cGxhY2Vob2xkZXI=}\nstringData: {c: '${FROM_FLUX}', d: '<path:kv/data/a#d>'}",
        SECRET + SOPS + "}",
        SECRET.replace("v1", "bitnami.com/v1alpha1").replace("Secret", "SealedSecret")
        + "spec: {encryptedData: {password: AgBy3i4OJSWK}}",
    ],
)
def test_one_with_nothing_to_read_passes(project, text):
    project.write("environments/demo/a.yaml", text)
    project.env("gitops: {tool: flux}\nmanifests: [a.yaml]")
    assert codes(project) == []


def test_public_manifests_get_no_finding(project):
    assert codes(project, shared.path("cases", "public")) == []


def test_an_index_with_a_password_is_one_error(project):
    project.write("environments/demo/s.py", "def fit(): pass")
    step = "{python: 's.py:fit', image: 'python:3.11', packages: [a], indexUrls: ['https://a:b@example.com']}"
    project.env(f"pipelines: {{a: {{steps: {{fit: {step}}}}}}}")
    assert [each["code"] for each in project.findings() if each["severity"] == "error"] == [
        "packages/credentials-in-url"
    ]


def test_the_caret_follows_a_masked_line(project):
    project.env("namespaces: {a: {annotations: {hook: 'https://me:a-long-password@example.com'}, lables: {}}}")
    _, _, line, caret = project.run("check").output.partition("error[input/unknown-key]")[2].splitlines()[:4]
    assert "https://(hidden)@example.com" in line and line[caret.index("^") :].startswith("lables")


def test_import_has_a_container_read_a_secret(project):
    result = project.run("import", "-", "-o", "environments/demo", input=SERVICE % "hf://a/b")
    assert result.exit_code == 0, result.output
    assert "kubectl create secret generic web-credentials -n a --from-literal=HF_TOKEN=<value>" in result.output
    written = yaml.safe_load((project.root / "environments/demo/kgen.yaml").read_text())["inferenceServices"]["web"]
    assert "patch" not in written
    assert {key: written["predictor"][key] for key in ("args", "env", "secrets")} == {
        "args": ["--api-key", "$(ARG_API_KEY)", "--port", "80"],
        "env": {"MODE": "fast"},
        "secrets": {name: {"name": "web-credentials", "key": name} for name in ("HF_TOKEN", "ARG_API_KEY")},
    }
    assert codes(project) == []


def test_objects_of_one_name_do_not_share_a_key(project):
    pod = "{containers: [{name: a, image: 'a:1', env: [{name: HF_TOKEN, value: three}]}]}"
    text = (
        f"{SERVICE % 'hf://a/b'}---\n{{apiVersion: v1, kind: Pod, metadata: {{name: web, namespace: a}}, spec: {pod}}}"
    )
    project.run("import", "-", "-o", "environments/demo", input=text)
    assert "key: HF_TOKEN-2" in (project.root / "environments/demo/manifests/pod.yaml").read_text()


def test_any_other_gap_cannot_be_rendered(project):
    result = project.run("import", "-", "-o", "environments/demo", input=SERVICE % "https://example.com/m?sig=a&v=1")
    assert result.exit_code == 1 and "service account" in result.output
    assert "m?sig=CREDENTIAL-LEFT-OUT&v=1" in (project.root / "environments/demo/kgen.yaml").read_text()
    assert codes(project) == [("error", "secret/left-out")]


@pytest.mark.parametrize(
    ("before", "after", "from_git", "from_cluster"),
    [
        ("env: [{name: A, value: a}]", "env: [{name: A, value: b}]", "a", "(hidden)"),
        ("env: [{name: A, value: a}]", "env: []", [{"name": "A", "value": "a"}], [{"name": "A", "value": "(hidden)"}]),
        ("args: [a, --b=c, --d]", "args: [a, --b=e]", ["a", "--b=c", "--d"], ["a", "--b=(hidden)", "(hidden)"]),
        ('command: ["a\\nb"]', 'command: ["a\\nc"]', ["a\nb"], ["a\n(hidden)"]),
        ("uri: s3://a/b", "uri: s3://a/c", "s3://a/b", "(hidden)"),
        ("uri: 'a://b:c@d'", "uri: 'a://b:e@d'", "a://(hidden)@d", "a://(hidden)@d"),
        ("image: 'a:1'", "image: 'a:2'", "a:1", "a:1"),
    ],
)
def test_the_earlier_side_of_a_diff(before, after, from_git, from_cluster):
    old, new = ({"spec": yaml.safe_load(side)} for side in (before, after))
    pair = Pair(Object(new, {}).identity, old, Object(new, {}), compare(old, new))
    for pair.live, expected in ((False, from_git), (True, from_cluster)):
        [field] = masked_fields(pair)
        assert field.before == expected != field.after
