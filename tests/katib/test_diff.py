import json
import subprocess

import pytest

from tests.katib.experiments import INJECTION, short, write

TOP = {"namespaces": {"ml": {"labels": INJECTION}}}
FILE = {"kind": "File", "path": "/out/metrics.log"}


def changes(project, *flags):
    result = project.run("diff", "demo", "--format", "json", *flags)
    assert result.exit_code in (0, 1), result.output
    return {each["action"]: each for each in json.loads(result.stdout)["changes"]}


def as_katib_stores_it(experiment):
    """With what Katib's mutating webhook adds."""
    spec = experiment["spec"]
    spec["resumePolicy"] = "Never"
    spec["objective"]["metricStrategies"] = [{"name": "accuracy", "value": "max"}]
    spec["parameters"][0]["feasibleSpace"]["distribution"] = "uniform"
    spec["metricsCollectorSpec"]["source"]["fileSystemPath"]["format"] = "TEXT"
    for outcome, condition in (("success", "Complete"), ("failure", "Failed")):
        spec["trialTemplate"][f"{outcome}Condition"] = f'status.conditions.#(type=="{condition}")#|#(status=="True")#'
    return experiment


@pytest.fixture(params=["git", "cluster"])
def flags(request, project, monkeypatch):
    """An experiment is rendered, and then committed or applied. The flags compare against that."""
    write(project, short(collector=FILE), **TOP)
    assert project.run("render", "demo").exit_code == 0
    if request.param == "git":
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init"], ["add", "."], ["commit", "-m", "Search"]):
            subprocess.run([*git, *command], check=True, capture_output=True)
        return ["--base", "HEAD"]
    cluster = request.getfixturevalue("cluster")
    cluster.apply_all([as_katib_stores_it(obj) if obj["kind"] == "Experiment" else obj for obj in project.manifests()])
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    return []


def test_katibs_defaults_are_no_change(project, flags):
    assert changes(project, *flags) == {}


def test_more_trials_carry_on_the_search(project, flags):
    write(project, short(collector=FILE, trials=20), **TOP)
    found = changes(project, *flags)
    assert list(found) == ["update"]
    assert [(each["from"], each["to"]) for each in found["update"]["fields"]] == [(10, 20)]
    assert "new search" not in str(found)


def test_another_range_starts_a_new_search(project, flags):
    write(project, short(collector=FILE, search={"lr": {"min": 0.01, "max": 0.2}}), **TOP)
    found = changes(project, *flags)
    assert sorted(found) == ["create"]  # the earlier search is kept
    assert "starts a new search" in " ".join(found["create"]["impact"])
    assert [(each["from"], each["to"]) for each in found["create"]["fields"]] == [("0.1", "0.2")]
