import os
import pty
import subprocess
import sys

import pytest
import yaml

from tests.support import ROOT


def test_a_new_repository_renders_at_once_and_cleanly(project):
    result = project.run("init")
    assert result.exit_code == 0
    assert "kgen schemas pull" in result.stdout
    file = project.root / "environments/dev/kgen.yaml"
    assert (file.parent / file.read_text().splitlines()[0].partition("$schema=")[2]).is_file()
    assert project.run("render", "env/dev").exit_code == 0
    assert project.run("check", "--strict").exit_code == 0
    assert "InferenceService/iris" in project.objects("dev")


@pytest.mark.parametrize(("forge", "path"), [("github", ".github/workflows/kgen.yaml"), ("gitlab", ".gitlab-ci.yml")])
def test_the_workflow_comes_on_request(project, forge, path):
    project.run("init", "plain")
    project.run("init", "with", "--workflow", forge)
    assert not (project.root / "plain" / path).exists()
    assert "kgen diff" in (project.root / "with" / path).read_text()


def test_nothing_is_overwritten(project):
    file = project.env("namespace: mine", "dev") / "kgen.yaml"
    assert project.run("init", "--name", "dev").exit_code == 2
    assert "mine" in file.read_text()
    assert not (project.root / "schemas").exists()
    assert project.run("init", "--name", "../up").exit_code == 2


def test_a_repository_with_environments_gets_the_workflow_and_a_fresh_schema_alone(project):
    project.env("", "prod")
    schema = project.write("schemas/kgen.schema.json", "{}")
    said = project.run("init", "--workflow", "gitlab").stdout
    assert said == "updated schemas/kgen.schema.json\ncreated .gitlab-ci.yml\n"
    assert schema.read_bytes() == (ROOT / "schemas/kgen.schema.json").read_bytes()
    assert not (project.root / "environments/dev").exists()
    assert "nothing to add" in project.run("init").stdout


def test_a_terminal_gets_questions(project):
    controller, terminal = pty.openpty()
    os.write(controller, b"staging\ngitlab\n")
    subprocess.run([sys.executable, "-m", "kgen", "init"], stdin=terminal, stdout=terminal, check=True, timeout=120)
    os.close(controller)
    os.close(terminal)
    assert (project.root / "environments/staging/kgen.yaml").is_file()
    assert (project.root / ".gitlab-ci.yml").is_file()


def test_the_pre_commit_hooks_refuse_what_they_should(project):
    hooks = {
        hook["id"]: hook["entry"].split()[1:] for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    }

    def statuses():
        return [project.run(*hooks[name]).exit_code for name in ("kgen-check", "kgen-render-check")]

    project.run("init")
    assert statuses() == [0, 1]
    project.run("render")
    assert statuses() == [0, 0]
    project.env("nonsense: 1", "dev")
    assert statuses() == [1, 1]
