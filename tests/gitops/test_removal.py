"""What leaves git: the guard on `render`, the names of pipeline versions, and what diff says."""

import json
import shutil

import pytest

from tests.gitops.life import ENVIRONMENT, Repository, impact, key_of

BASE = ("--base", "HEAD")


@pytest.fixture
def repository(project):
    repository = Repository(project, None, None, "prod")
    repository.start("{repo: 'https://git.example.com/ml.git'}")
    repository.commit()
    return repository


def section(name):
    lines = ENVIRONMENT[ENVIRONMENT.index(f"\n{name}:") + 1 :].splitlines(keepends=True)
    return "".join(lines[: next(n for n, line in enumerate(lines) if n and line[0] != " ")])


def version(repository):
    assert repository.project.run("render", repository.folder).exit_code == 0
    [file] = repository.folder.glob("rendered/cluster/pipeline-versions/*_train-*")
    return file.name


@pytest.mark.parametrize("deleted", [None, "rendered", "rendered/cluster", "committed"])
@pytest.mark.parametrize(
    ("name", "words"),
    [("inferenceServices", "the last service"), ("queues", "the last queue"), ("pipelines", "all 2 pipelines")],
)
def test_the_guard_sees_a_whole_section_go(repository, name, words, deleted):
    if deleted:
        shutil.rmtree(repository.folder / deleted.replace("committed", "rendered"))
    if deleted == "committed":
        repository.git("commit", "-qam", "start afresh")
    repository.replace(section(name))
    refused = repository.project.run("render")
    assert refused.exit_code == 1 and f"this would remove {words}" in refused.stderr
    assert repository.project.run("render", "--allow-removal").exit_code == 0
    assert repository.project.run("render").exit_code == 0


def test_the_guard_lets_a_rename_and_a_fresh_render_pass(repository):
    repository.replace("  churn:", "  retention:")
    repository.replace("  training:", "  research:")
    shutil.rmtree(repository.folder / "rendered")
    assert repository.project.run("render").exit_code == 0


@pytest.mark.parametrize("in_git", [True, False])
def test_no_version_of_a_pipeline_takes_an_earlier_ones_name(repository, in_git):
    if not in_git:
        shutil.rmtree(repository.project.root / ".git")
    names = [version(repository)]
    for old, new in ("AB", "BA", "AB", "BA"):
        repository.replace(f"'{old}'", f"'{new}'", "steps.py")
        names.append(version(repository))
        if in_git:
            repository.commit()
        assert version(repository) == names[-1]
    assert len(set(names)) == 5


def test_an_edit_that_was_never_committed_leaves_no_trace(repository):
    for old, new in ("AB", "BA"):
        repository.replace(f"'{old}'", f"'{new}'", "steps.py")
        version(repository)
    assert repository.git("status", "--porcelain") == ""


def test_a_name_survives_a_shallow_clone_a_deleted_folder_and_a_renamed_one(repository, tmp_path):
    repository.replace("'A'", "'B'", "steps.py")
    repository.commit()
    repository.git("revert", "--no-edit", "HEAD")
    repository.commit()
    name = version(repository)
    repository.git("clone", "-q", "--depth=1", f"file://{repository.project.root}", tmp_path / "clone")
    assert repository.project.run("render", "--check", tmp_path / "clone/environments/prod").exit_code == 0
    shutil.rmtree(repository.folder / "rendered")
    assert version(repository) == name
    repository.folder.rename(repository.folder.with_name("live"))
    repository.name = "live"
    assert version(repository) == name


def test_what_is_kept_is_no_change_in_any_format(repository):
    repository.replace(", claim.yaml")
    report = repository.diff(*BASE)
    assert (report["changes"], [*map(key_of, report["kept"])]) == ([], ["PersistentVolumeClaim/data"])
    assert report["kept"][0].keys() >= {"action", "group", "namespace", "environment", "file", "line", "fields"}
    for format in ("text", "markdown", "json"):
        done = repository.project.run("diff", *BASE, "--format", format)
        assert done.exit_code == 0 and "`kubectl delete persistentvolumeclaim data -n ml`" in done.stdout


def test_a_claim_that_its_user_lets_go_says_what_is_lost(repository):
    repository.replace(
        "namespace: ml}", "namespace: ml, annotations: {argocd.argoproj.io/sync-options: Prune=true}}", "claim.yaml"
    )
    repository.commit()
    repository.replace(", claim.yaml")
    assert "and with it its data" in impact(repository.diff(*BASE), "PersistentVolumeClaim/")


@pytest.mark.parametrize(("size", "blocks"), [("100Gi", True), ("499000Mi", True), ("1Ti", False)])
def test_a_claim_cannot_shrink(repository, size, blocks):
    repository.replace("500Gi", size, "claim.yaml")
    assert ("a claim cannot shrink" in impact(repository.diff(*BASE), "PersistentVolumeClaim/")) == blocks


def test_against_a_commit_flags_are_flags(repository):
    repository.replace("{pool: gpu}}", "{pool: gpu}, taints: ['gpu:NoSchedule']}")
    [flags] = [each for each in repository.diff(*BASE)["changes"] if each["kind"] == "ConfigMap"]
    assert [(x["path"], x["to"], x["line"]) for x in flags["fields"]] == [
        ("data.kubernetes.podspec-tolerations", "enabled", 12)
    ]
    repository.commit()
    repository.replace(", taints: ['gpu:NoSchedule']")
    assert "left as they are in the cluster" in json.dumps(repository.diff(*BASE)["environments"])
