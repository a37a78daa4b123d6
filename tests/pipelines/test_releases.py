"""Each supported release of KFP gets what it acts on, or an error."""

import json

import pytest

from kgen.core.versions import Version

RELEASES = ["2.4", "2.5", "2.14", "2.15", "2.16", "2.17"]
PLATFORMS = "platforms: {one: {labels: {pool: a}}, two: {labels: {pool: b}}}"
PREFERRED = "{weight: 1, preference: {matchExpressions: [{key: pool, operator: Exists}]}}"
OPTIONAL = """
    inputs: [{name: a, type: Integer, optional: true}]
    implementation: {container: {image: "busybox:1.37", command: [echo, {if: {cond: {isPresent: a}, then: [-a]}}]}}
"""


def on(release, more=""):
    return f"namespace: ml\ncluster: {{kfp: {{version: '{release}'{more}}}}}\n{PLATFORMS}"


@pytest.mark.parametrize(
    ("pipeline", "first", "path"),
    [
        ("steps: {a: {command: [a], retries: 2}}", "2.5", "steps.a.retries"),
        ("steps: {a: {command: [a], platform: [one, two]}}", "2.14", "steps.a.platform"),
        (
            "steps: {a: {command: [a], affinity: {nodeAffinity: "
            f"{{preferredDuringSchedulingIgnoredDuringExecution: [{PREFERRED}]}}}}}}}}",
            "2.14",
            "steps.a.affinity.nodeAffinity",
        ),
        ("steps: {a: {command: [a]}, b: {command: [b], queue: gpu}}", "2.14", "steps.b"),
        ("steps: {a: {command: [a], queue: gpu}, b: {command: [b]}}", "2.14", "steps.b"),
        ("steps: {a: {command: [a], volumes: {v: {pvc: v, mountPath: /v, subPath: s}}}}", "2.16", "steps.a.volumes.v"),
        ("keepPods: 1h\nsteps: {a: {command: [a]}}", "2.17", "keepPods"),
        ("steps: {a: {component: optional.yaml}}", "2.17", "steps.a.component"),
    ],
)
def test_a_key_is_an_error_before_the_release_that_acts_on_it(pipelines, project, pipeline, first, path):
    project.write("environments/demo/optional.yaml", OPTIONAL)
    for release in RELEASES:
        found = [each for each in pipelines.findings(pipeline, top=on(release)) if each["severity"] == "error"]
        assert len(found) == (Version.parse(release) < Version.parse(first)), found
        for each in found:
            assert each["code"] == "pipeline/needs-later-kfp"
            assert each["path"].startswith(f"pipelines.p.{path}")
            assert first in each["message"] + each["help"]


@pytest.mark.parametrize(("other", "release", "errors"), [(2, "2.5", 0), (0, "2.5", 0), (3, "2.5", 1), (3, "2.14", 0)])
def test_steps_that_retry_share_one_count_in_older_releases(pipelines, other, release, errors):
    steps = f"steps: {{a: {{command: [a], retries: 2}}, b: {{command: [b], retries: {other}}}}}"
    assert [each["path"] for each in pipelines.findings(steps, top=on(release))] == [
        "pipelines.p.steps.b.retries"
    ] * errors


@pytest.mark.parametrize("release", RELEASES)
def test_the_rest_renders_for_every_release_in_its_spelling(pipelines, release):
    steps = """
        defaults: {image: "busybox:1.37", queue: gpu}
        steps:
          a:
            command: [a]
            platform: one
            resources: {cpu: 1, gpu: 1, disk: 1Gi}
            sharedMemory: 1Gi
            timeout: 1h
            tolerations: [{operator: Exists}]
            secrets: {A: {name: s, key: k}}
            volumes: {a: {pvc: a, mountPath: /a}, b: {secret: b, mountPath: /b}, c: {configMap: c, mountPath: /c}}
          b: {command: [b]}
    """
    config = pipelines.render(steps, top=on(release))[1]["deploymentSpec"]["executors"]["exec-a"]
    assert json.dumps(config).count("NameParameter") == (0 if release == "2.4" else 4)
    assert (config["pvcMount"][0]["constant"], config["secretAsEnv"][0]["secretName"]) == ("a", "s")


@pytest.mark.parametrize("release", RELEASES)
def test_the_kubernetes_store_came_with_2_14(pipelines, release):
    found = pipelines.findings("steps: {a: {command: [a]}}", top=on(release, ", store: kubernetes"))
    expected = [("cluster.kfp.store", "pipeline/needs-later-kfp")] if release in ("2.4", "2.5") else []
    assert [(each["path"], each["code"]) for each in found] == expected


def test_a_release_that_would_drop_the_gpu_is_refused_with_the_way_forward(pipelines):
    [finding] = pipelines.findings("steps: {a: {command: [a], resources: {gpu: 1}}}", top=on("2.3"))
    assert (finding["code"], finding["path"]) == ("input/unsupported-version", "cluster.kfp.version")
    assert "KFP 2.4 or later" in finding["help"]
