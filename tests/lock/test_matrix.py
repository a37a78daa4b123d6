"""`kgen matrix`, the workflow that uses it, and a port to a second architecture from end to end."""

import json
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support import ROOT, programs

VERIFY = ["python", "-c", "import grpc; print('$(touch x)', `id`, \"a\nb\")"]


@pytest.fixture
def built(demo):
    (demo.project.root / ".git").mkdir()
    demo.project.write("app/Dockerfile", "FROM scratch")
    return {
        "ref": "ghcr.io/ml/app:1",
        "arch": ["amd64", "ppc64le"],
        "build": {"context": "../../app"},
        "verify": VERIFY,
    }


def table(result):
    rows = [re.split(r"  +", line) for line in result.stdout.partition("\n\n")[0].splitlines()[1:]]
    return {row[0]: dict(zip(rows[0][1:], row[1:], strict=True)) for row in rows[1:]}


def test_one_row_for_each_built_image_and_architecture(demo, built, monkeypatch):
    demo.write(images={"app": built, "theirs": {"ref": "a:1", "arch": "amd64"}})
    demo.project.env("extends: ../demo/kgen.yaml", "twin")
    result = demo.project.run("matrix")
    assert (result.exit_code, result.stderr, result.stdout.count("\n")) == (0, "", 1)
    same = {
        "image": "app",
        "ref": "ghcr.io/ml/app:1",
        "context": "app",
        "dockerfile": "app/Dockerfile",
        "verify": VERIFY,
    }
    assert json.loads(result.stdout) == {
        "include": [
            same
            | {"arch": arch, "archRef": f"ghcr.io/ml/app:1-{arch}", "platform": f"linux/{arch}", "emulated": emulated}
            for arch, emulated in (("amd64", False), ("ppc64le", True))
        ]
    }
    demo.project.env("extends: ../demo/kgen.yaml\nimages: {app: {verify: ['true']}}", "twin")
    assert "another verify" in demo.project.run("matrix").stderr
    monkeypatch.chdir("environments/demo")
    rows = json.loads(demo.project.run("matrix", ".", "--runner", "ppc64le").stdout)["include"]
    assert [(row["context"], row["emulated"]) for row in rows] == [("app", True), ("app", False)]


def test_an_unverified_image_is_a_warning_with_its_rows(demo, built):
    demo.write(images={"app": built | {"verify": []}}, pin={"images": True})
    result = demo.project.run("matrix")
    assert (result.exit_code, len(json.loads(result.stdout)["include"])) == (0, 2)
    assert "warning[build/no-verify]" in result.stderr


def test_an_error_prints_no_rows(demo, built):
    demo.write(images={"app": built | {"arch": ["power"]}})
    result = demo.project.run("matrix")
    assert (result.exit_code, result.stdout) == (1, "")


def test_the_workflow_passes_actionlint(project):
    file = project.write("images.yaml", project.run("matrix", "--workflow").stdout)
    subprocess.run([programs.find("actionlint"), file], check=True)


def test_the_workflow_keeps_the_verify_command_as_text(demo, built, tmp_path):
    demo.write(images={"app": built})
    matrix = demo.project.run("matrix").stdout
    jobs = yaml.safe_load(demo.project.run("matrix", "--workflow").stdout)["jobs"]
    scripts = {step.get("name"): step["run"] for job in jobs.values() for step in job["steps"] if "run" in step}
    assert not any("${{" in script for script in scripts.values())
    assert "build" in jobs["publish"]["needs"] and "always" not in jobs["publish"]["if"]
    docker = demo.project.write("bin/docker", f"#!{sys.executable}\nimport json, sys; print(json.dumps(sys.argv[1:]))")
    docker.chmod(0o755)

    def run(name, **variables):
        environment = {"PATH": str(docker.parent), "CANDIDATE": "c", "PLATFORM": "p", "GITHUB_RUN_ID": "7", **variables}
        return subprocess.run([sys.executable, "-c", scripts[name]], env=environment, capture_output=True)

    assert json.loads(run("Verify", VERIFY=json.dumps(VERIFY)).stdout)[-4:] == ["python", "c", *VERIFY[1:]]
    assert run("Verify", VERIFY="[]").returncode == 1
    published = json.loads(run("Publish each index", MATRIX=matrix).stdout)[-3:]
    assert published == ["ghcr.io/ml/app:1", "ghcr.io/ml/app:1-amd64-7", "ghcr.io/ml/app:1-ppc64le-7"]


def test_the_status_agrees_with_check_on_katibs_own_images(demo):
    shutil.copytree(ROOT / "environments", "environments")
    file = demo.project.root / "environments/prod/kgen.yaml"
    file.write_text(file.read_text().replace("StdOut: metrics-collector, ", ""))
    result = demo.project.run("matrix", "prod", "--status")
    assert (result.exit_code, "error[katib/image-lacks-architecture]" in result.stderr) == (1, True)
    rows = table(result)
    assert rows["ghcr.io/kubeflow/katib/file-metrics-collector:v0.19.0"]["ppc64le"] == "needed, MISSING"
    assert rows["suggestion-hyperopt"] == {"amd64": "needed, declared", "arm64": "declared", "ppc64le": "-"}
    assert rows["python:3.12"]["amd64"] == "needed, not checked"


def test_a_second_architecture(demo, registry, index):
    """Katib on ppc64le: grpcio has no wheel, only some images are ported, and CI must verify each one."""
    folder = demo.file.parent
    demo.project.write("environments/demo/steps.py", "def f(): pass")
    demo.project.write("environments/demo/Dockerfile", "FROM scratch")
    shutil.copy(ROOT / "environments/prod/katib-config.yaml", folder)
    config = (folder / "katib-config.yaml").read_text()
    (folder / "katib-config.yaml").write_text(re.sub(r"image: \S*hyperopt\S*", "image: katib/hyperopt:1", config))
    index.wheel("grpcio", "1.5", "amd64")
    index.sdist("grpcio", "1.5")
    hyperopt = registry.push("katib/hyperopt:1", "amd64", "arm64")
    registry.push("katib/collector:1", "amd64")
    demo.project.env("""
        namespace: research
        pin: {images: true}
        platforms:
          x86: {arch: amd64}
          power: {arch: ppc64le, taints: ["arch=ppc64le:NoSchedule"]}
        cluster: {katib: {config: katib-config.yaml, images: {StdOut: collector}}}
        images:
          collector: {ref: "katib/collector:1", arch: [amd64, ppc64le], build: {context: .}, verify: [/collect, -h]}
        pipelines:
          p: {steps: {f: {python: "steps.py:f", image: "python:3.11", packages: [grpcio], platform: power}}}
        experiments:
          search:
            objective: {maximize: accuracy}
            algorithm: tpe
            search: {n: {min: 1, max: 9}}
            trials: {max: 3}
            trial: {image: "python:3.11", command: [train, "${trialParameters.n}"], platform: power}
        """)
    said = demo.lock().stderr
    assert "grpcio 1.5 would be built from source on ppc64le" in said
    assert "error[katib/image-lacks-architecture]" in said
    assert table(demo.project.run("matrix", "--status")) == {
        "collector": {"amd64": "declared, present", "ppc64le": "needed, declared, MISSING"},
        "python:3.11": {"amd64": "present", "ppc64le": "needed, present"},
        "katib/hyperopt:1": {"amd64": "needed, present", "ppc64le": "-"},
    }
    rows = json.loads(demo.project.run("matrix").stdout)["include"]
    assert [(row["arch"], row["verify"]) for row in rows] == [(a, ["/collect", "-h"]) for a in ("amd64", "ppc64le")]

    collector = registry.push("katib/collector:1", "amd64", "ppc64le")
    demo.lock("--upgrade")
    assert demo.project.run("render", "demo").exit_code == 0
    merged = (folder / "rendered/patches/katib/katib-config.yaml").read_text()
    assert f"katib/collector:1@{collector}" in merged and f"katib/hyperopt:1@{hyperopt}" in merged
    assert demo.said() == [("warning", "lock/built-from-source")]
