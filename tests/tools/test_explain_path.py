import pytest


@pytest.fixture
def explain(project):
    project.write(
        "environments/base.yaml",
        """
        namespace: a
        platforms:
          gpu: {nodes: 1, labels: {example.com/pool: gpu}, taints: ["gpu:NoSchedule"]}
        """,
    )
    project.env(
        """
        extends: ../base.yaml
        platforms:
          gpu: {nodes: 4, taints: null}
        inferenceServices:
          s:
            predictor: {platform: gpu, image: "im:1"}
            patch: {spec: {predictor: {runtimeClassName: nvidia}}}
        """
    )
    return lambda *args: project.run("explain", *args).output


def test_a_key_has_its_meaning_its_value_and_each_place(explain):
    assert explain("platforms.gpu.nodes").splitlines() == [
        "platforms.gpu.nodes in demo",
        "  How many nodes there are, or {min, max} for an autoscaled pool.",
        '  value: "4"',
        "  set at environments/demo/kgen.yaml:4:16",
        "   | gpu: {nodes: 4, taints: null}",
        "  overridden, as set at environments/base.yaml:3:16",
        '   | gpu: {nodes: 1, labels: {example.com/pool: gpu}, taints: ["gpu:NoSchedule"]}',
    ]


@pytest.mark.parametrize(
    ("topic", "words"),
    [
        ("platforms.gpu.labels.example.com/pool", "set at environments/base.yaml:3"),
        ("platforms.gpu.taints", "removed at environments/demo/kgen.yaml:4"),
        ("platforms.gpu.gpuResource", "not set, so it is nvidia.com/gpu"),
        ("platforms.gpu.tiants", "did you mean taints?"),
        ("inferenceServices.s.patch", "runtimeClassName: nvidia"),
        (
            "InferenceService/s.spec.predictor.nodeSelector.example.com/pool",
            "caused at environments/demo/kgen.yaml:7:27",
        ),
        ("inferenceservice/a/s:spec.predictor.runtimeClassName", "caused at environments/demo/kgen.yaml:8"),
        ("InferenceService/s.spec.predictor.containers[0].image", "caused at environments/demo/kgen.yaml:7:39"),
        ("InferenceService/s.spec.nothing", "has no field spec.nothing"),
        ("kubernetes.podspec-runtimeclassname", "needed by the predictor of s at environments/demo/kgen.yaml:8"),
        ("kubernetes.podspec-tolerations", "No pod needs it"),
        ("nonsense", "there is no"),
    ],
)
def test_topics(explain, topic, words):
    assert words in explain(topic)


def test_a_line_of_a_rendered_file(project, explain):
    project.run("render")
    [file] = project.root.glob("environments/demo/rendered/cluster/services/inferenceservice*")
    line = file.read_text().splitlines().index("    runtimeClassName: nvidia") + 1
    assert "caused at environments/demo/kgen.yaml:8" in explain(f"{file}:{line}")


def test_a_key_has_a_meaning_with_no_environment(project):
    assert "What it may borrow" in project.run("explain", "queues.any.borrow").stdout


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("metadata.labels.example.com/a", ["value: one", "set at environments/base.yaml:5"]),
        ("spec.predictor.runtimeClassName", ["- old\n", "- new\n", "demo/kgen.yaml:4", "base.yaml:6"]),
        ("spec.predictor.containers[0].name", ["value: kserve-container"]),
        ("spec.predictor.containers.0.env.0.value", ["value: "]),
        ("spec.predictor.minReplicas", ["It is null, which removes the field.", "demo/kgen.yaml:4"]),
        ("spec.predictor.timeout", ["It is not set."]),
    ],
)
def test_a_path_inside_a_patch(project, path, words):
    project.write(
        "environments/base.yaml",
        """\
        inferenceServices:
          s:
            predictor: {image: "im:1"}
            patch:
              metadata: {labels: {example.com/a: one}}
              spec: {predictor: {runtimeClassName: old, containers: [
                {name: kserve-container, env: [{name: DB_PASSWORD, value: Zq81xkW0pLm3}]}]}}
        """,
    )
    project.env(
        """
        extends: ../base.yaml
        inferenceServices:
          s: {patch: {spec: {predictor: {runtimeClassName: new, minReplicas: null, containers: null}}}}
        """
    )
    said = project.run("explain", f"inferenceServices.s.patch.{path}").output
    assert all(each in said for each in words), said
    assert ("not set" in said) == path.endswith("timeout")
    assert "Zq81xkW0pLm3" not in said


def test_a_flag_that_a_plain_knative_service_needs(project):
    project.write(
        "environments/demo/service.yaml",
        """
        apiVersion: serving.knative.dev/v1
        kind: Service
        metadata: {name: web, namespace: a}
        spec: {template: {spec: {runtimeClassName: gvisor, containers: [{image: "im:1"}]}}}
        """,
    )
    project.env("manifests: service.yaml")
    said = project.run("explain", "kubernetes.podspec-runtimeclassname").output
    assert "needed by the Service web at environments/demo/service.yaml" in said
