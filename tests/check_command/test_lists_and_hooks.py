import subprocess

import pytest

from tests.support import programs
from tests.support.building import build

ACCOUNT = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s, annotations: {%s}}}\n"


@pytest.mark.parametrize("rest", ["List, items: []", "List, items: null", "List", "ConfigMapList, items: null"])
def test_an_empty_list_is_valid(project, rest):
    empty = f"{{apiVersion: v1, metadata: {{resourceVersion: ''}}, kind: {rest}}}"
    file = project.write("environments/demo/none.yaml", empty)
    assert project.findings(file) == []
    assert project.run("check", "--strict", "-", input=empty).exit_code == 0
    assert build(project, "manifests: [none.yaml]").findings == []
    other = project.write("a.yaml", ACCOUNT % ("a", ""))
    assert project.run("import", "-", other, "-o", "environments/new", input=empty).exit_code == 0


def test_a_charts_hooks_and_tests_are_not_imported(project):
    project.write("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}")
    for name, hook in {"kept": "", "probe": "test", "cleanup": "'pre-delete,test'"}.items():
        project.write(f"chart/templates/{name}.yaml", ACCOUNT % (name, hook and f"helm.sh/hook: {hook}"))
    printed = subprocess.check_output([programs.find("helm"), "template", "chart"])
    output = project.run("import", "-", "-o", "environments/demo", input=printed).output
    assert "note[import/helm-hook] ServiceAccount probe" in output
    assert "warning[import/helm-hook] ServiceAccount cleanup" in output
    project.run("render")
    assert list(project.objects()) == ["ServiceAccount/kept"]
