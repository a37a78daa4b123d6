"""GPUs that fragment after a preemption: two queues on two nodes of 4 GPUs, where one owns and the other borrows."""

import pytest

SETUP = """
namespaces: {team-a: {}, team-b: {}}
cluster: {kueue: {version: "%s"}}
platforms:
  v100: {nodes: 2, node: {cpu: 30, memory: 110Gi, gpu: 4}, labels: {pool: v100}, topology: %s}
queues:
  owner: {cohort: gpus, namespaces: [team-a], quota: {v100: {gpu: 8}}, preemption: {reclaimWithinCohort: Any}}
  guest: {cohort: gpus, namespaces: [team-b], borrow: {v100: {gpu: 8}}}
"""


def faults(project):
    return [(f["code"], f["path"]) for f in project.findings("demo") if f["severity"] != "note"]


def test_without_a_topology_it_is_a_warning_and_no_topology_is_implied(project):
    project.env(SETUP % ("0.19", "none"))
    assert faults(project) == [("capacity/gpus-can-fragment", "platforms.v100.topology")]
    assert "set topology: node" in project.run("fit", "demo").stdout
    assert project.run("render", "demo").exit_code == 0
    assert "topologyName" not in project.objects()["ResourceFlavor/v100"]["spec"]


@pytest.mark.parametrize(("version", "fixture"), [("0.14", "old_cluster"), ("0.19", "cluster")])
def test_with_one_the_cluster_gets_all_that_the_cure_needs(project, request, version, fixture):
    project.env(SETUP % (version, "node"))
    assert faults(project) == []
    assert project.run("render", "demo").exit_code == 0
    stored = request.getfixturevalue(fixture).apply_all(project.manifests())
    specs = {(obj["kind"], obj["metadata"]["name"]): obj["spec"] for obj in stored}
    flavor = specs["ResourceFlavor", "v100"]
    assert flavor["nodeLabels"] == {"pool": "v100"}
    assert specs["Topology", flavor["topologyName"]]["levels"] == [{"nodeLabel": "kubernetes.io/hostname"}]
    for name in ("owner", "guest"):
        [group] = specs["ClusterQueue", name]["resourceGroups"]  # Kueue takes all of a pod from one such flavor
        assert sorted(group["coveredResources"]) == ["cpu", "memory", "nvidia.com/gpu"]
        assert [each["name"] for each in group["flavors"]] == ["v100"]
