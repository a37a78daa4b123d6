"""The real control plane behaves as other tests assume."""

import pytest

from tests.support.control_plane import Refused
from tests.support.processes import Exited
from tests.support.scheduler import Scheduler, node


def flavor(version="v1beta2", **spec):
    header = {"apiVersion": f"kueue.x-k8s.io/{version}", "kind": "ResourceFlavor"}
    return header | {"metadata": {"name": "a100"}, "spec": spec}


def pod(name, gpus):
    container = {"name": "main", "image": "pause", "resources": {"limits": {"nvidia.com/gpu": gpus}}}
    spec = {"containers": [container], "schedulerName": "custom"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def test_an_unknown_field_is_refused(cluster):
    with pytest.raises(Refused, match="nodeLables"):
        cluster.apply(flavor(nodeLables={"a": "b"}))


def test_a_dry_run_stores_nothing(cluster):
    assert cluster.apply(flavor(), dry_run=True)["metadata"]["uid"]
    assert cluster.get(flavor()) is None


def test_the_old_cluster_serves_only_the_old_kueue(old_cluster):
    assert old_cluster.apply(flavor("v1beta1"))["metadata"]["uid"]
    with pytest.raises(Refused):
        old_cluster.apply(flavor("v1beta2"))


def test_reset_removes_namespaces_and_objects_with_finalizers(cluster):
    metadata = {"name": "held", "namespace": "team", "finalizers": ["example.com/hold"]}
    held = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}}
    first = cluster.apply_all([held, namespace, flavor()])
    cluster.reset()
    assert [cluster.get(obj) for obj in first] == [None] * 3
    second = cluster.apply_all([held, namespace, flavor()])
    assert not {obj["metadata"]["uid"] for obj in first} & {obj["metadata"]["uid"] for obj in second}


def test_reset_brings_back_a_deleted_crd(cluster):
    cluster.kubectl("delete", "crd", "resourceflavors.kueue.x-k8s.io")
    cluster.reset()
    assert cluster.apply(flavor())["metadata"]["uid"]


def test_the_reader_lists_but_cannot_write(cluster):
    cluster.apply(flavor())
    reader = cluster.reader_kubeconfig
    assert "a100" in cluster.kubectl("get", "resourceflavors", kubeconfig=reader).stdout
    assert "Forbidden" in cluster.kubectl("delete", "resourceflavor/a100", kubeconfig=reader, check=False).stderr


def test_an_account_has_only_its_rules(cluster):
    account = cluster.account("narrow", [{"apiGroups": [""], "resources": ["namespaces"], "verbs": ["list"]}])
    assert "kube-system" in cluster.kubectl("get", "namespaces", kubeconfig=account).stdout
    assert "Forbidden" in cluster.kubectl("get", "secrets", kubeconfig=account, check=False).stderr


def test_the_scheduler_binds_only_a_pod_that_fits(cluster):
    cluster.apply(node("gpu-1", {"cpu": 8, "memory": "32Gi", "nvidia.com/gpu": 4}))
    with Scheduler(cluster, {"profiles": [{"schedulerName": "custom"}]}) as scheduler:
        assert scheduler.verdict(cluster.apply(pod("large", gpus=6))) is None
        assert scheduler.verdict(cluster.apply(pod("small", gpus=4))) == "gpu-1"


def test_a_bad_scheduler_configuration_fails_with_its_log(cluster):
    with Scheduler(cluster, {"profils": []}) as scheduler, pytest.raises(Exited, match="profils"):
        scheduler.verdict(cluster.apply(pod("any", gpus=1)))
