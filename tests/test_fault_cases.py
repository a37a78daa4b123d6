"""Each file in cases/faults and cases/late gives the finding that its model-labelled `# expect:` line names."""

import re

import pytest

from tests.support import ROOT

CASES = [case for folder in ("faults", "late") for case in sorted((ROOT / "tests/cases" / folder).glob("*.yaml"))]
EXPECT = re.compile(r"^# expect: (?:no error|(error|warning|problem) at (\S+)(?: mentioning (.+))?)$", re.MULTILINE)


def test_the_case_without_a_fault_is_clean(project):
    project.copy_case("prod")
    assert [finding for finding in project.findings("prod") if finding["severity"] != "note"] == []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_fault_gives_its_finding(project, case):
    """A case is a kgen.yaml, which may extend the environment prod, or else plain manifests."""
    written = case.read_text()
    project.copy_case("prod")
    if "apiVersion: kgen/v1" in written:
        project.write("environments/fault/kgen.yaml", written)
        findings = project.findings("fault")
    else:
        findings = project.findings(case)
    expected, path, word = EXPECT.search(written).groups("")
    severities = {"problem": ("error", "warning")}.get(expected, (expected,))
    if "error" not in severities:
        assert [finding for finding in findings if finding["severity"] == "error"] == []
    if expected:
        there = [each for each in findings if each["severity"] in severities and each["path"].startswith(path)]
        assert any(word in each["message"] or word in each["help"] for each in there), findings
