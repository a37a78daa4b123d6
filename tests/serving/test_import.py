"""An imported service renders as it was, and its keys mean what they say."""

import pytest
import yaml

from kgen.output.emit import emit
from tests.rules import seeds

MODEL = {"modelFormat": {"name": "sklearn"}, "storageUri": "s3://models/iris"}


def imported(project, body):
    (project.root / ".git").mkdir()
    for command in (("import", project.write("input.yaml", emit([body])), "-o", "environments/demo"), ("render",)):
        result = project.run(*command)
        assert result.exit_code == 0, result.output
    [back] = [each for each in project.manifests() if each["kind"] == "InferenceService"]
    assert back["spec"] == body["spec"]
    [entry] = yaml.safe_load((project.root / "environments/demo/kgen.yaml").read_text())["inferenceServices"].values()
    return entry


@pytest.mark.parametrize(
    ("written", "typed"),
    [("{{`{{`}} m['role'] }}", "{{ m['role'] }}"), ("{{.Name}}", None), ("{{`{{`}} {{.Name}}", None)],
)
def test_escaped_text_becomes_a_key_and_a_placeholder_a_patch(project, written, typed):
    model = MODEL | {"args": [written], "env": [{"name": "T", "value": written}]}
    entry = imported(project, seeds.service({"model": model}))
    keys = {key: value for key, value in entry["predictor"].items() if key != "model"}
    assert (keys, "patch" in entry) == (({"args": [typed], "env": {"T": typed}}, False) if typed else ({}, True))


@pytest.mark.parametrize(("mode", "target"), [("Standard", 80), ("Knative", None)])
def test_only_a_percentage_becomes_a_scale_target(project, mode, target):
    model = MODEL | {"resources": {"requests": {"memory": "1Gi"}, "limits": {"memory": "1Gi"}}}
    body = seeds.service({"model": model, "scaleMetric": "memory", "scaleTarget": 80}, mode)
    body["metadata"]["annotations"]["autoscaling.knative.dev/class"] = "hpa.autoscaling.knative.dev"
    assert imported(project, body)["predictor"]["scale"].get("target") == target
