"""Each folder of `cases` gives its `# expect:` line. `same` means that it does what `python steps.py` does."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CASES = sorted(file.parent for file in Path(__file__).parent.glob("cases/*/kgen.yaml"))
CODES = {
    "file-sibling": "pipeline/file-not-carried",
    "inplace-input": "pipeline/lost-change",
    "not-installed": "pipeline/missing-import",
    "return-not-named": "pipeline/unnamed-result",
    "swapped-outputs": "pipeline/wrong-outputs",
}
SEVERITIES = {"error": {"error"}, "same or error": {"error"}, "problem": {"error", "warning"}}


def results(printed):
    return re.findall(r"RESULT .*|AssertionError: .*", printed)


def assert_same(pipelines, folder):
    plain = subprocess.run([sys.executable, "-B", "steps.py"], cwd=folder, capture_output=True, text=True)
    assert pipelines.project.run("render", "demo").exit_code == 0
    if plain.returncode:
        with pytest.raises(RuntimeError):
            pipelines.run()
    printed = pipelines.capsys.readouterr().out if plain.returncode else pipelines.run()
    assert results(printed) == results(plain.stdout + plain.stderr) != []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_gives_what_it_expects(pipelines, project, case):
    folder = shutil.copytree(case, project.root / "environments/demo")
    expected = re.search("# expect: (.*)", (case / "kgen.yaml").read_text())[1]
    findings = [each for each in project.findings("demo") if each["severity"] != "note"]
    if expected == "same":
        assert findings == []
        assert_same(pipelines, folder)
    else:
        assert SEVERITIES[expected] & {each["severity"] for each in findings}
        assert case.name not in CODES or {each["code"] for each in findings} == {CODES[case.name]}


def test_the_files_that_the_error_names_make_the_case_the_same(pipelines, project):
    folder = shutil.copytree(Path(__file__).with_name("cases") / "file-sibling", project.root / "environments/demo")
    named = {
        re.match(r"add (\S+) to", each["help"])[1] for each in project.findings("demo") if each["severity"] == "error"
    }
    file = folder / "kgen.yaml"
    file.write_text(file.read_text().replace("defaults: {", f"defaults: {{files: [{', '.join(named)}], "))
    assert_same(pipelines, folder)
