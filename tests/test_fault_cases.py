"""Each case in ../shared/cases/faults gives the finding that its `# expect:` line names."""

import re

import pytest

from tests.support import shared

EXPECT = re.compile(r"^# expect: (?:no error|(error|warning) at (\S+)(?: mentioning (.+))?)$", re.MULTILINE)


def test_the_case_without_a_fault_is_clean(project):
    project.copy_case("prod")
    assert [finding for finding in project.findings("prod") if finding["severity"] != "note"] == []


@pytest.mark.parametrize("case", shared.glob("cases/faults/*.yaml"), ids=lambda case: case.stem)
def test_a_fault_gives_its_finding(project, case):
    project.copy_case("prod")
    project.write("environments/fault/kgen.yaml", case.read_bytes())
    severity, path, word = EXPECT.search(case.read_text()).groups("")
    findings = project.findings("fault")
    if severity != "error":
        assert [finding for finding in findings if finding["severity"] == "error"] == []
    if severity:
        there = [each for each in findings if each["severity"] == severity and each["path"].startswith(path)]
        assert any(word in each["message"] or word in each["help"] for each in there), findings
