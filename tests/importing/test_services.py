import pytest

from tests.importing.oracle import kueue, model, service

MODE = "serving.kserve.io/deploymentMode"
TOLERATION = {"key": "nvidia.com/gpu", "operator": "Equal", "value": "present", "effect": "NoSchedule"}
SECRET = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "hf", "key": "token"}}}
FLAGS = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "config-features", "namespace": "knative-serving"},
}


def test_a_selector_that_recurs_becomes_a_platform(importer):
    placed = {"nodeSelector": {"v100": "true"}, "tolerations": [TOLERATION]}
    config = importer.exactly([service("a", **placed), service("b", **placed), service("c", nodeSelector={"x": "y"})])
    assert config["platforms"] == {
        "v100": {"labels": {"v100": "true"}, "taints": ["nvidia.com/gpu=present:NoSchedule"]}
    }
    assert [each["predictor"].get("platform") for each in config["inferenceServices"].values()] == [
        "v100",
        "v100",
        None,
    ]
    assert importer.project.objects()["ConfigMap/config-features"]["data"].keys() == {
        "kubernetes.podspec-nodeselector",
        "kubernetes.podspec-tolerations",
    }


def test_a_service_takes_a_flavors_platform_and_keeps_the_rest(importer):
    flavor = kueue("ResourceFlavor", "big", nodeLabels={"pool": "big"})
    config = importer.exactly([flavor, service(nodeSelector={"pool": "big", "zone": "a"}, tolerations=[TOLERATION])])
    predictor = config["inferenceServices"]["iris"]["predictor"]
    assert (predictor["platform"], predictor["nodeSelector"]) == ("big", {"zone": "a"})


def test_a_platform_that_would_add_a_toleration_is_not_taken(importer):
    flavor = kueue("ResourceFlavor", "big", nodeLabels={"pool": "big"}, tolerations=[TOLERATION])
    config = importer.exactly([flavor, service(nodeSelector={"pool": "big"})])
    assert config["inferenceServices"]["iris"].keys() == {"predictor"}
    assert "platform" not in config["inferenceServices"]["iris"]["predictor"]


def test_one_name_in_several_namespaces(importer):
    config = importer.exactly([service(namespace="dev"), service(), service("other"), service("iris-dev")])
    assert config["namespace"] == "serving"
    assert list(config["inferenceServices"]) == ["iris-dev", "iris", "other", "iris-dev-2"]


def test_a_service_without_a_namespace_gets_none(importer):
    assert "namespace" not in importer.exactly([service("a"), service("b"), service("c", namespace=None)])


@pytest.mark.parametrize(
    ("modes", "settings"),
    [
        ([None], {"annotateMode": False}),
        (["Knative"], None),
        (["Standard", "Standard", "Knative"], {"mode": "standard"}),
        (["RawDeployment", None], {"version": "0.15", "annotateMode": False}),
        (["Serverless", "Knative", "Knative"], None),
    ],
)
def test_modes_need_no_patch(importer, modes, settings):
    services = [service(f"s{n}", annotations=mode and {MODE: mode}) for n, mode in enumerate(modes)]
    config = importer.exactly(services)
    assert config.get("cluster", {}).get("kserve") == settings
    assert not any("patch" in each for each in config["inferenceServices"].values())


def test_the_old_onnx_shape_keeps_the_protocol_that_kserve_gives_it(importer):
    importer.run(importer.write([service(onnx={"storageUri": "s3://m/onnx"})]))
    written = importer.config()["inferenceServices"]["iris"]["predictor"]["model"]
    assert written == {"format": "onnx", "uri": "s3://m/onnx", "protocol": "v2"}


@pytest.mark.parametrize(
    "fields",
    [
        {"resources": {"requests": {"cpu": "100m"}}},
        {"resources": {"requests": {"cpu": 1, "memory": "1Gi"}, "limits": {"memory": "2Gi"}}},
        {"env": [{"name": "A", "value": "1"}, SECRET, {"name": "B", "value": "$(TOKEN)"}]},
        {"env": [{"name": "A", "value": "1"}, {"name": "EMPTY"}]},
        {"ports": [{"containerPort": 9000}]},
        {"ports": [{"containerPort": 9000, "name": "h2c"}]},
        {"readinessProbe": {"httpGet": {"path": "/ready"}}, "livenessProbe": {"tcpSocket": {"port": 8080}}},
        {"args": []},
    ],
    ids=str,
)
def test_kgens_defaults_change_no_container(importer, fields):
    importer.exactly([service(model=model(**fields))])


def test_short_forms_carry_what_they_can(importer):
    mounts = [{"name": "cache", "mountPath": "/cache", "readOnly": True}, {"name": "devshm", "mountPath": "/dev/shm"}]
    volumes = [
        {"name": "cache", "persistentVolumeClaim": {"claimName": "models", "readOnly": True}},
        {"name": "devshm", "emptyDir": {"medium": "Memory", "sizeLimit": "1Gi"}},
    ]
    main = {"name": "main", "image": "ml/iris:1", "env": [SECRET, {"name": "A", "value": "on"}], "volumeMounts": mounts}
    config = importer.exactly([service(containers=[main], volumes=volumes, minReplicas=2, maxReplicas=2)])
    assert config["inferenceServices"]["iris"] == {
        "predictor": {
            "image": "ml/iris:1",
            "containerName": "main",
            "sharedMemory": "1Gi",
            "replicas": 2,
            "env": {"A": "on"},
            "secrets": {"TOKEN": {"name": "hf", "key": "token"}},
            "volumes": {"cache": {"mountPath": "/cache", "pvc": "models", "readOnly": True}},
        }
    }


def test_a_container_without_a_name_gets_none(importer):
    importer.project.run(
        "import", importer.write([service(containers=[{"image": "ml/iris:1"}])]), "-o", importer.folder
    )
    assert importer.build().objects[0].body["spec"]["predictor"] == {"containers": [{"image": "ml/iris:1"}]}


def test_another_teams_queue_and_priority_are_no_error(importer):
    labels = {"kueue.x-k8s.io/queue-name": "theirs", "kueue.x-k8s.io/priority-class": "high"}
    config = importer.exactly([service(labels=labels), kueue("ClusterQueue", "mine", namespaceSelector={})])
    assert config["inferenceServices"]["iris"]["predictor"]["queue"] == "theirs"


def test_plain_flags_become_features_and_gain_those_that_are_needed(importer):
    flags = FLAGS | {"data": {"multi-container-probing": "enabled"}}
    config = importer.exactly([flags, service(nodeSelector={"a": "b"})])
    assert config["cluster"]["knative"] == {"features": flags["data"]}
    rendered = importer.project.objects()["ConfigMap/config-features"]
    assert rendered["data"] == flags["data"] | {"kubernetes.podspec-nodeselector": "enabled"}


def test_knatives_whole_config_map_is_carried(importer):
    flags = FLAGS | {"data": {"_example": "# how to\n", "kubernetes.podspec-nodeselector": "enabled"}}
    config = importer.exactly([flags, service(nodeSelector={"a": "b"})])
    assert config["cluster"]["knative"]["install"] == "external"
    assert importer.project.objects()["ConfigMap/config-features"]["data"] == flags["data"]


def test_a_probe_without_a_port_is_patched_whole(importer):
    probe = {"httpGet": {"path": "/ready"}}
    entry = importer.exactly([service(model=model(readinessProbe=probe))])["inferenceServices"]["iris"]
    assert entry["patch"] == {"spec": {"predictor": {"model": {"readinessProbe": probe}}}}


@pytest.mark.parametrize(
    "predictor",
    [
        {"model": model(storageUri="vault://iris")},
        {"model": {"modelFormat": {"name": "sklearn"}}, "storageUris": [{"uri": "vault://iris"}]},
        {"containers": [{"name": "a", "image": "a/b:1", "env": [{"name": "STORAGE_URI", "value": "vault://iris"}]}]},
    ],
)
def test_a_uri_for_someone_elses_storage_container_renders(importer, predictor):
    assert importer.exactly([service(**predictor)])["cluster"]["kserve"]["uriSchemes"] == ["vault"]


def test_a_slip_in_a_uris_scheme_stays_an_error(importer):
    file = importer.write([service(model=model(storageUri="gcs://models/iris"))])
    assert "did you mean gs://" in importer.run(file, status=1).stderr


def test_a_service_of_kfservings_is_carried_with_a_warning(importer):
    old = service() | {"apiVersion": "serving.kubeflow.org/v1beta1"}
    assert "import/kfserving" in importer.run(importer.write([old])).stderr
    assert importer.config()["manifests"] == ["manifests/inferenceservice.yaml"]
