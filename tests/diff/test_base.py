"""Against a git ref."""

import json
import shutil

import pytest

from tests.support.syncs import edit

BASE = ("--base", "HEAD")


def test_an_edit_needs_no_cluster_and_leaves_the_work_tree_alone(demo):
    demo.commit()
    assert demo.changes(*BASE) == {}
    demo.replace("    strategy: StrictFIFO\n")
    assert demo.changes(*BASE) == {"update ClusterQueue/main": {"spec.queueingStrategy": ("StrictFIFO", None)}}
    assert demo.git("status", "--porcelain") == " M environments/demo/kgen.yaml\n"
    assert demo.project.run("diff", *BASE, "--exit-zero").exit_code == 0


def test_it_compares_with_what_was_committed_even_with_crlf_and_strangers_files(demo):
    demo.commit()
    for file in demo.file.parent.glob("rendered/cluster/*/*.yaml"):
        file.write_bytes(file.read_bytes().replace(b"StrictFIFO", b"BestEffortFIFO").replace(b"\n", b"\r\n"))
    demo.project.write("environments/demo/rendered/cluster/mine.yaml", "not: kgen's")
    demo.git("add", ".")
    demo.git("commit", "-qm", "stale")
    assert demo.changes(*BASE) == {
        "update ClusterQueue/main": {"spec.queueingStrategy": ("BestEffortFIFO", "StrictFIFO")}
    }


def test_a_broken_file_at_the_ref_is_not_taken_for_absent(demo):
    demo.commit()
    demo.project.write("environments/demo/rendered/cluster/kueue/clusterqueue_main.yaml", "a: [")
    demo.git("commit", "-qam", "broken")
    result = demo.project.run("diff", *BASE)
    assert result.exit_code == 2 and "clusterqueue_main.yaml at HEAD" in result.stderr


def test_a_new_kueue_api_changes_only_the_version(demo):
    demo.add("cluster: {kueue: {version: '0.14'}}")
    demo.commit()
    demo.replace("'0.14'", "'0.19'")
    assert {path for fields in demo.changes(*BASE).values() for path in fields} == {"apiVersion"}


def test_files_that_are_not_synced_show_too(demo):
    demo.project.write("environments/demo/steps.py", "def one():\n    return 1\n")
    demo.add("""
        cluster: {knative: {install: kustomize}}
        gitops: {repo: "https://git.example.com/r.git", revision: main}
        pipelines:
          p: {steps: {one: {image: "python:3.11", python: "steps.py:one"}}}
    """)
    demo.commit()
    demo.replace("python:3.11", "python:3.12")
    demo.replace("revision: main", "revision: next")
    demo.replace("install: kustomize", "install: kustomize, features: {multi-container-probing: enabled}")
    assert demo.changes(*BASE) == {
        "update File/gitops/application.yaml": {"spec.source.targetRevision": ("main", "next")},
        "update File/kfp/p/pipeline.yaml": {"steps.one.image": ("python:3.11", "python:3.12")},
        "update File/patches/knative/config-features.yaml": {"data.multi-container-probing": (None, "enabled")},
    }


def test_new_and_removed_environments_in_one_run(demo):
    demo.project.env("queues: {q: {namespaces: all}}", "old")
    demo.commit()
    shutil.rmtree("environments/old")
    demo.project.env("queues: {r: {namespaces: all}}", "new")
    assert set(demo.changes(*BASE)) == {"create ClusterQueue/r", "delete ClusterQueue/q"}
    assert "HEAD does not have this environment" in demo.notes(*BASE)
    for spelling in ("old", "env/old", "environments/old/kgen.yaml"):
        assert set(demo.changes(spelling, *BASE)) == {"delete ClusterQueue/q"}
    assert demo.project.run("diff", "never", *BASE).exit_code == 2
    comment = demo.project.run("diff", *BASE, "--format", "markdown").stdout
    assert comment.count("<!-- kgen diff -->") == 1 and all(f"| {name} |" in comment for name in ("demo", "new", "old"))


@pytest.mark.parametrize("ref", ["nowhere", "--output=written", "-h", "", "HEAD:environments", "^HEAD", "HEAD..HEAD"])
def test_what_is_no_commit(demo, ref):
    demo.commit()
    result = demo.project.run("diff", f"--base={ref}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert demo.git("status", "--porcelain") == ""


def test_a_shallow_clone_is_told_how_to_fetch(demo, tmp_path, monkeypatch):
    demo.commit()
    demo.commit()
    demo.git("clone", "-q", "--depth=1", demo.project.root.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    result = demo.project.run("diff", "--base", "HEAD~1")
    assert result.exit_code == 2 and "shallow" in result.stderr and "git fetch" in result.stderr


def test_no_repository_and_server_without_a_cluster(demo):
    assert "not in a git repository" in demo.project.run("diff", *BASE).stderr
    demo.commit()
    assert "add --live" in demo.project.run("diff", *BASE, "--server").stderr


def test_input_errors_exit_with_2_and_the_findings(demo):
    demo.commit()
    demo.replace("strategy", "stratgy")
    result = demo.project.run("diff", *BASE, "--format", "json", "--exit-zero")
    assert result.exit_code == 2 and "stratgy" in result.stderr
    assert list(json.loads(result.stdout)) == ["findings"]


def test_live_keeps_drift_apart(live):
    live.commit()
    live.sync()
    assert live.changes(*BASE, "--live") == live.changes(*BASE, "--live", key="drift") == {}
    edit(
        live.cluster,
        live.object("InferenceService", "web"),
        {"spec": {"predictor": {"maxReplicas": 9, "minReplicas": 1}}},
    )
    live.cluster.delete(live.object("LocalQueue", "spare"))
    live.replace("min: 2", "min: 1")
    assert live.changes(*BASE, "--live") == {"update InferenceService/web": {"spec.predictor.minReplicas": (2, 1)}}
    assert live.changes(*BASE, "--live", key="drift") == {
        "update InferenceService/web": {"spec.predictor.maxReplicas": (9, 3)},
        "create LocalQueue/spare": {},
    }
    assert "drift that was there already" in live.project.run("diff", *BASE, "--live").stdout
