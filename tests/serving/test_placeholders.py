"""KServe runs a model's container through Go's html/template. The outcomes here were observed with Go 1.26."""

import json
import random

import pytest

from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.model.validate import defaults
from kgen.systems.kserve.pods.placeholders import escaped, filled, unescaped
from tests.rules import seeds
from tests.rules.checking import changed, findings, problems, verdict
from tests.support.building import rendered

CHAT = """{% for m in messages %}<|{{ m['role'] }}|>\n{{- m["content"] + eos }}{% endfor %}"""
MODEL = {"modelFormat": {"name": "sklearn"}, "storageUri": "s3://models/iris"}
METADATA = {"name": "iris", "namespace": "ml", "labels": {"team": "geo"}}
INVALID = "kserve/invalid-placeholder"
RUNTIME = {
    "apiVersion": "serving.kserve.io/v1alpha1",
    "kind": "ServingRuntime",
    "metadata": {"name": "in-house", "namespace": "ml"},
    "spec": {
        "supportedModelFormats": [{"name": "sklearn", "autoSelect": True}],
        "containers": [{"name": "kserve-container", "image": "server:1"}],
    },
}


def service(**fields):
    return seeds.service({"model": MODEL | fields}, "Standard") | {
        "metadata": seeds.service(mode="Standard")["metadata"] | METADATA
    }


def environment(keys, more=""):
    return f"inferenceServices: {{chat: {{predictor: {{{keys}}}, {more}}}}}"


def test_a_models_text_is_escaped_and_comes_out_as_typed(project):
    typed = json.dumps(CHAT)
    text = environment(f"model: {{format: huggingface}}, command: [{typed}], args: [{typed}], env: {{T: {typed}}}")
    body = rendered(project, text)["InferenceService/chat"]
    given = """{% for m in messages %}<|{{`{{`}} m['role'] }}|>\n{{`{{`}}- m["content"] + eos }}{% endfor %}"""
    model = body["spec"]["predictor"]["model"]
    assert model["command"] == model["args"] == [model["env"][0]["value"]] == [given]
    [pod] = DesiredState([Object(body, {(): ()})], defaults()).pods
    assert pod.spec["containers"][0]["args"] == [CHAT]
    assert findings(project, text) == []


def test_a_custom_container_is_no_template(project):
    text = environment(f"image: example/server, args: [{json.dumps(CHAT)}]")
    assert rendered(project, text)["InferenceService/chat"]["spec"]["predictor"]["containers"][0]["args"] == [CHAT]
    assert findings(project, text) == []


def test_any_escaped_text_passes_and_comes_back():
    rng = random.Random(1)
    bits = ["{{", "}}", "{", "}", "`", '"', "'", "\\", "\n", " ", "{{- ", " -}}", "<", ".Name", "/*", "{{`{{`}}"]
    texts = ["".join(rng.choices(bits, k=rng.randint(1, 10))) for _ in range(1000)]
    assert filled(escaped(texts), METADATA) == unescaped(escaped(texts)) == texts
    assert problems(service(args=escaped(texts))) == []


@pytest.mark.parametrize(
    ("written", "result"),
    [
        ("{{.Name}}.{{ $.Namespace }}", "iris.ml"),
        ("a {{- .Name -}} b", "airisb"),
        ("{{.Labels.team}}{{index .Labels `team`}}", "geogeo"),
        ("{{/* why */}}{{`}}`}}", "}}"),
        ('{"a":{"b":1}}', '{"a":{"b":1}}'),
    ],
)
def test_known_placeholders_are_filled_in(written, result):
    assert filled(written, METADATA) == result
    assert problems(service(args=[written])) == []


@pytest.mark.parametrize(
    "written",
    [
        *(CHAT, "{{ m.content }}", "{{ 'role' }}", "{{ .Prompt }}", "{{ if .System }}a{{ end }}", "{{.name}}"),
        *('{{"{{"}}', '{{index .Labels "team"}}', '{{`m["a"]`}}', "{{\n.Name}}", "{{.Labels.a-b}}", "{{{.Name}}}"),
        *("{{", "{{.Name}", "{{}}", "{{$x}}", "{{end}}", "{{if .Name}}", "{{ /* why */ }}"),
    ],
)
def test_a_template_that_fails_is_an_error(written):
    [found] = problems(service(env=[{"name": "T", "value": written}]))
    assert (found.severity, found.code) == ("error", INVALID)
    assert found.at.path == ("spec", "predictor", "model", "env", 0, "value")


@pytest.mark.parametrize(
    "args",
    [["{{.Name | printf `%s`}}"], ["{{if .Name}}", "{{end}}"], ["{{$x := 1}}", "{{$x}}"], ["{{`it's`}}"], ["{{-1}}"]],
)
def test_a_template_that_is_not_evaluated_gets_a_note(args):
    assert [(each.severity, each.code) for each in problems(service(args=args))] == [
        ("note", "kserve/placeholder-not-checked")
    ]


@pytest.mark.parametrize(("name", "expected"), [("transformer-container", INVALID), ("log", "")])
def test_of_other_containers_only_a_transformer_is_a_template(name, expected):
    body = service()
    body["spec"]["predictor"]["containers"] = [{"name": name, "image": "side:1", "args": [CHAT]}]
    assert verdict(problems(body)) == expected


def test_a_runtime_may_have_placeholders_in_any_field():
    fields = """{name: kserve-container, image: "example/{{.Name}}:1", args: ["{{.Labels.modelClass}}"],
      env: [{name: A, valueFrom: {secretKeyRef: {name: "{{.Name}}-keys", key: "{{.Namespace}}"}}}],
      envFrom: [configMapRef: {name: "{{.Name}}"}], ports: [{name: "{{.Name}}", containerPort: 80}],
      volumeMounts: [{name: "{{.Labels.team}}", mountPath: /data}]}"""
    runtime = changed(RUNTIME, f"spec containers 0 = {fields}; spec volumes = [{{name: geo, emptyDir: {{}}}}]")
    assert problems(service(), runtime) == []


@pytest.mark.parametrize("own", [{}, {"args": ["--workers=2"]}])
def test_a_runtimes_fault_is_one_finding_in_the_runtime(own):
    runtime = changed(RUNTIME, "spec containers 0 args = ['{{name}}']")
    [found] = problems(service(**own), changed(service(**own), "metadata name = other"), runtime)
    assert (found.code, found.at.path) == (INVALID, ("spec", "containers", 0, "args", 0))


def test_kserves_placeholders_work_in_a_patch_and_get_a_warning_in_a_key(project):
    model, args = "model: {format: sklearn}", "args: ['--model_name={{.Name}}']"
    [found] = findings(project, environment(f"{model}, {args}"))
    assert (found.code, found.help.partition(",")[0]) == ("kserve/literal-placeholder", "write chat")
    patched = environment(model, f"patch: {{spec: {{predictor: {{model: {{{args}}}}}}}}}")
    assert findings(project, patched) == []
    assert verdict(findings(project, patched.replace(".Name", "name"))) == INVALID
    assert findings(project, environment(f"{model}, args: ['{{{{ .Prompt }}}}']")) == []
