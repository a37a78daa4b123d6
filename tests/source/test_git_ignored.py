import os
import subprocess

import pytest

ACCOUNT = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}"
STEP = "pipelines: {p: {steps: {s: {python: 's.py:run', image: 'python:3.12', requirements: r.txt}}}}"
FILES = {
    "base.yaml": "namespace: a",
    "m.yaml": ACCOUNT,
    "s.py": "def run():\n    print(1)",
    "r.txt": "six",
    "kgen.lock": "lockVersion: 1",
    "kueue.yaml": "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration}",
    "app/kustomization.yaml": "configMapGenerator: [{name: c, envs: [.env]}]",
    "app/.env": "A=b",
}
EVERYTHING = f"extends: base.yaml\nmanifests: [m.yaml, app]\ncluster: {{kueue: {{config: kueue.yaml}}}}\n{STEP}"


def git(*arguments):
    subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git("init")


def ignored(project, *arguments):
    return [each for each in project.findings(*arguments) if each["code"].endswith("-ignored")]


@pytest.mark.parametrize("name", ["kgen.yaml", *FILES])
def test_an_ignored_input_is_an_error_until_it_is_tracked(project, name):
    folder = project.env(EVERYTHING)
    for path, text in FILES.items():
        project.write(folder / path, text)
    project.write(".gitignore", f"# local\n/environments/demo/{name}")
    [finding] = ignored(project)
    assert (finding["severity"], f"environments/demo/{name}," in finding["message"]) == ("error", True)
    assert [(note["file"], note["line"]) for note in finding["notes"]] == [(".gitignore", 2)]
    assert (project.run("render").exit_code, (folder / "rendered").exists()) == (1, False)
    git("add", "-f", folder / name)
    assert ignored(project) == []


@pytest.mark.parametrize(("rules", "count"), [("*.yaml\n!kgen.yaml", 1), ("*.yaml\n!*.yaml", 0), ("m*/", 1), ("", 0)])
def test_gits_own_rules_decide_whatever_the_name(project, rules, count):
    project.env("manifests: [../../:more]")
    project.write(":more/m *é/[a].yaml", ACCOUNT)
    project.write(".git/info/exclude", rules)
    assert len([each for each in ignored(project) if each["severity"] == "error"]) == count


@pytest.mark.parametrize("rule", ["/link", "/real"])
def test_a_symlink_and_its_target_are_both_needed(project, rule):
    project.env("manifests: [../../link/m.yaml]")
    project.write("real/m.yaml", ACCOUNT)
    (project.root / "link").symlink_to("real")
    project.write(".gitignore", rule)
    assert len(ignored(project)) == 1


@pytest.mark.parametrize(("outer", "inner", "count"), [("m.yaml", "", 0), ("", "m.yaml", 1), ("vendor", "", 1)])
def test_an_inner_repository_judges_its_own_files(project, outer, inner, count):
    project.env("manifests: [../../vendor/m.yaml]")
    project.write("vendor/m.yaml", ACCOUNT)
    git("init", "vendor")
    project.write(".gitignore", outer)
    project.write("vendor/.gitignore", inner)
    assert len(ignored(project)) == count


def test_an_ignored_rendered_file_is_a_warning_whose_fix_works(project):
    project.env("namespaces: {secrets: {}, more-secrets: {}, a: {}}")
    project.write(".gitignore", "*secret*")
    [finding] = ignored(project)
    assert (finding["severity"], finding["file"]) == ("warning", ".gitignore")
    assert "namespace_more-secrets.yaml and 1 more" in finding["message"]
    result = project.run("render")
    assert (result.exit_code, "input/output-ignored" in result.output) == (0, True)
    project.write(".gitignore", "\n".join(["*secret*", *(word for word in finding["help"].split() if "!" in word)]))
    assert ignored(project) == []


def test_what_is_only_checked_or_imported_may_be_ignored(project):
    project.write(".gitignore", "dump.yaml")
    assert ignored(project, project.write("dump.yaml", ACCOUNT)) == []
    assert project.run("import", "dump.yaml", "-o", "environments/demo").exit_code == 0


def test_outside_a_repository_nothing_is_ignored(project):
    (project.root / ".git").rename(project.root / "was-git")
    project.write(".gitignore", "*")
    project.env("namespaces: {a: {}}")
    assert ignored(project) == []


def test_without_git_it_is_said_not_to_be_checked(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    project.env("namespaces: {a: {}}")
    assert [each["severity"] for each in ignored(project)] == ["note"]


def test_one_process_answers_for_all_environments(project, monkeypatch):
    monkeypatch.setenv("GIT_TRACE", str(trace := project.root / "trace"))
    for name in "abc":
        project.env("namespaces: {a: {}}", name)
    assert ignored(project) == []
    assert trace.read_text().count("built-in: git") == 1
