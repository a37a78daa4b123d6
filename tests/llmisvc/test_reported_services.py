"""Failures from public threads, of the two kinds of service that have no short form."""

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    ("case", "code", "path"),
    [
        ("ksvc-flag-as-annotation", "knative/flag-off", "data.kubernetes.podspec-nodeselector"),
        ("ksvc-scaling-at-top-level", "knative/misplaced", "metadata.annotations.autoscaling.knative.dev/min-scale"),
        ("llm-pipeline-preset-missing", "llmisvc/missing-preset", "spec.parallelism.pipeline"),
    ],
)
def test_the_fault_is_found_and_its_fix_is_clean(project, case, code, path):
    def found(name):
        findings = project.findings(ROOT / "tests/cases/reported" / case / name)
        return [(each["code"], each["path"]) for each in findings if each["severity"] == "error"]

    assert (found("fault.yaml"), found("fixed.yaml")) == ([(code, path)], [])
