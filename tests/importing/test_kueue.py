import pytest

from tests.importing.oracle import by_identity, group, kueue

GPU = "nvidia.com/gpu"
FLAVOR = kueue("ResourceFlavor", "v100", nodeLabels={"pool": "v100"})


def queue(name="a", **spec):
    return kueue("ClusterQueue", name, **{"namespaceSelector": {}, "resourceGroups": [group(v100={GPU: 4})]} | spec)


def admitting(*namespaces):
    return {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": list(namespaces)}]}


def test_a_queue_in_kgens_own_form_is_one_short_entry(importer):
    row = {"nominalQuota": 4, "borrowingLimit": 0}
    cluster_queue = queue(
        cohortName="c", namespaceSelector=admitting("x", "y"), resourceGroups=[group(v100={GPU: row})]
    )
    local_queues = [kueue("LocalQueue", "a", namespace, clusterQueue="a") for namespace in "yx"]
    config = importer.exactly([FLAVOR, cluster_queue, *local_queues])
    assert config["queues"] == {
        "a": {"cohort": "c", "namespaces": ["x", "y"], "quota": {"v100": {"gpu": 4}}, "borrow": "none"}
    }
    assert config["platforms"] == {"v100": {"labels": {"pool": "v100"}}}


def test_a_limit_on_some_resources_leaves_the_others_unlimited(importer):
    rows = {"cpu": 8, GPU: {"nominalQuota": 4, "lendingLimit": 2}}
    config = importer.exactly([FLAVOR, queue(cohortName="c", resourceGroups=[group(v100=rows)])])
    assert config["queues"]["a"]["lend"] == {"v100": {"cpu": "unlimited", "gpu": 2}}
    assert "patch" not in config["queues"]["a"]


def test_a_resource_that_is_really_named_gpu_stays_so(importer):
    config = importer.exactly([FLAVOR, queue(resourceGroups=[group(v100={"gpu": 4})])])
    assert "quota" not in config["queues"]["a"]


@pytest.mark.parametrize("local", [[], [kueue("LocalQueue", "a", "x", clusterQueue="a")]], ids=["alone", "local"])
@pytest.mark.parametrize("selector", [None, {}, admitting("x"), admitting("y", "x"), {"matchLabels": {"a": "b"}}])
def test_whom_a_queue_admits_never_changes(importer, selector, local):
    cluster_queue = queue(namespaceSelector=selector)
    if selector is None:
        del cluster_queue["spec"]["namespaceSelector"]
    importer.project.run("import", importer.write([FLAVOR, cluster_queue, *local]), "-o", importer.folder)
    assert by_identity(obj.body for obj in importer.build().objects) == by_identity([FLAVOR, cluster_queue, *local])


def test_local_queues_keep_what_each_has_of_its_own(importer):
    plain = [kueue("LocalQueue", "q", namespace, clusterQueue="a") for namespace in ("x", "y", None)]
    held = kueue("LocalQueue", "q", "z", clusterQueue="a", stopPolicy="Hold")
    held["metadata"]["labels"] = {"team": "z"}
    config = importer.exactly([FLAVOR, queue(), *plain, held])
    assert config["queues"]["a"]["localQueues"] == {
        "q": ["x", "y"],
        "q-any": {"name": "q"},
        "q-z": {"name": "q", "namespaces": ["z"], "labels": {"team": "z"}, "patch": {"spec": {"stopPolicy": "Hold"}}},
    }


def test_what_is_only_referred_to_is_external(importer):
    checks = {"admissionChecks": [{"name": "provision"}]}
    config = importer.exactly(
        [
            kueue("LocalQueue", "mine", "x", clusterQueue="theirs"),
            queue(admissionChecksStrategy=checks, cohortName="everyone"),
            kueue("ResourceFlavor", "racked", nodeLabels={"a": "b"}, topologyName="racks"),
        ]
    )
    assert config["queues"]["theirs"] == {"external": True, "localQueues": {"mine": ["x"]}}
    assert config["platforms"]["v100"] == config["admissionChecks"]["provision"] == {"external": True}
    assert config["platforms"]["racked"]["topology"] == {"name": "racks"}


def test_flavors_keep_their_taints_labels_and_odd_tolerations(importer):
    taints = [{"key": "spot", "value": "true", "effect": "NoSchedule"}]
    flavor = kueue("ResourceFlavor", "spot", nodeTaints=taints, tolerations=[{"operator": "Exists"}])
    flavor["metadata"]["labels"] = {"owner": "infra"}
    arm = kueue("ResourceFlavor", "arm", nodeLabels={"kubernetes.io/arch": "arm64"})
    assert importer.exactly([flavor, arm])["platforms"]["arm"] == {"arch": "arm64", "flavor": True}


def test_a_topology_is_written_once_and_an_unused_one_is_carried(importer):
    levels = [{"nodeLabel": "kubernetes.io/hostname"}]
    flavors = [kueue("ResourceFlavor", name, nodeLabels={"pool": name}, topologyName="a") for name in "ab"]
    config = importer.exactly(
        [kueue("Topology", "a", levels=levels), kueue("Topology", "idle", levels=levels), *flavors]
    )
    assert [each["topology"] for each in config["platforms"].values()] == ["node", {"name": "a"}]
    assert config["manifests"] == ["manifests/topology.yaml"]


def test_cohorts_and_priorities(importer):
    priority = kueue("WorkloadPriorityClass", "high") | {"value": 100}
    child = kueue("Cohort", "ml", parentName="root", resourceGroups=[group(v100={GPU: 2})])
    config = importer.exactly([FLAVOR, kueue("Cohort", "root"), child, priority])
    assert config["cohorts"]["ml"] == {"parent": "root", "quota": {"v100": {"gpu": 2}}}
    assert config["priorities"] == {"high": 100}


def old_queue():
    fungibility = {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}
    return queue(version="v1beta1", cohort="c", admissionChecks=["check"], flavorFungibility=fungibility)


def test_v1beta1_alone_stays_v1beta1(importer):
    config = importer.exactly([old_queue()])
    assert config["cluster"] == {"kueue": {"version": "0.14"}}
    assert config["queues"]["a"]["cohort"] == "c"


def test_mixed_versions_become_v1beta2(importer):
    assert "import/converted" in importer.run(importer.write([FLAVOR, old_queue()])).stderr
    converted = queue(
        cohortName="c",
        admissionChecksStrategy={"admissionChecks": [{"name": "check"}]},
        flavorFungibility={"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "MayStopSearch"},
    )
    assert importer.rendered() == by_identity([FLAVOR, converted])


def test_the_commented_place_for_sizes_works_once_it_is_filled_in(importer):
    before = importer.exactly([kueue("ResourceFlavor", "v100"), queue()])
    assert not before["platforms"]["v100"]
    file = importer.folder / "kgen.yaml"
    text = file.read_text().replace("# nodes: COUNT", "nodes: 2").replace("# node: {cpu: CORES", "node: {cpu: 8")
    file.write_text(text.replace("AMOUNT", "32Gi").replace("COUNT", "4"))
    assert importer.config()["platforms"]["v100"] == {"nodes": 2, "node": {"cpu": 8, "memory": "32Gi", "gpu": 4}}
    [resources] = importer.rendered()["ClusterQueue", None, "a"]["spec"]["resourceGroups"]
    assert len(resources["coveredResources"]) == 3


def test_a_check_on_a_flavor_outside_the_input_needs_no_patch(importer):
    checks = [{"name": "provision", "onFlavors": ["spot"]}]
    queue = kueue("ClusterQueue", "a", namespaceSelector={}, admissionChecksStrategy={"admissionChecks": checks})
    importer.run(importer.write([queue]), status=1)  # the queue has no such flavor
    assert importer.config()["queues"] == {"a": {"namespaces": "all", "admissionChecks": checks}}
