import pytest

from tests.support.building import build, errors, rendered

PLATFORMS = """
platforms:
  v100: {arch: amd64, node: {cpu: 30, memory: 110Gi, gpu: 4}, labels: {v100: true}, taints: ["gpu=yes:NoSchedule"]}
  cpu: {node: {cpu: 16, memory: 64Gi}}
  mi300: {gpuResource: amd.com/gpu}
  tokens: {}
"""


def spec(project, queue):
    return rendered(project, f"{PLATFORMS}queues: {{q: {queue}}}")["ClusterQueue/q"]["spec"]


def amounts(spec, field="nominalQuota"):
    flavors = (flavor for group in spec["resourceGroups"] for flavor in group["flavors"])
    return {flavor["name"]: {row["name"]: row.get(field) for row in flavor["resources"]} for flavor in flavors}


def test_a_platform_becomes_a_flavor_only_when_it_is_used_or_asked_for(project):
    objects = rendered(
        project, PLATFORMS.replace("tokens: {}", "tokens: {flavor: true}") + "queues: {q: {quota: {v100: {gpu: 1}}}}"
    )
    assert [key for key in objects if key.startswith("ResourceFlavor")] == [
        "ResourceFlavor/v100",
        "ResourceFlavor/tokens",
    ]
    assert objects["ResourceFlavor/v100"]["spec"] == {
        "nodeLabels": {"v100": "true", "kubernetes.io/arch": "amd64"},
        "tolerations": [{"key": "gpu", "operator": "Equal", "value": "yes", "effect": "NoSchedule"}],
    }
    assert "v100" not in objects["ResourceFlavor/v100"]["metadata"]["labels"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("{gpu: 2}", {"nvidia.com/gpu": "2", "cpu": "15", "memory": "55Gi"}),
        ("{gpu: 1, cpu: 10}", {"nvidia.com/gpu": "1", "cpu": "10", "memory": "37546Mi"}),
        ("{memory: 1Gi}", {"memory": "1Gi", "cpu": "272m"}),
        ("{example.com/x: 1}", {"example.com/x": "1", "cpu": "0", "memory": "0"}),
    ],
)
def test_what_is_left_out_gets_the_largest_share_rounded_down(project, given, expected):
    assert amounts(spec(project, f"{{quota: {{v100: {given}}}}}")) == {"v100": expected}


def test_platforms_with_a_resource_in_common_share_a_group(project):
    groups = spec(
        project, "{quota: {cpu: {cpu: 8}, tokens: {x.io/t: 1}, mi300: {gpu: 2}, v100: {gpu: 4, amd.com/gpu: 0}}}"
    )
    assert [[flavor["name"] for flavor in group["flavors"]] for group in groups["resourceGroups"]] == [
        ["cpu", "mi300", "v100"],
        ["tokens"],
    ]
    assert amounts(groups)["mi300"] == {"cpu": "0", "memory": "0", "amd.com/gpu": "2", "nvidia.com/gpu": "0"}
    for group in groups["resourceGroups"]:
        for flavor in group["flavors"]:
            assert [row["name"] for row in flavor["resources"]] == group["coveredResources"]


def test_borrowing(project):
    queue = spec(project, "{cohort: c, quota: {cpu: {cpu: 8}}, borrow: {v100: {gpu: 2}}}")
    assert amounts(queue)["v100"] == {"cpu": "0", "memory": "0", "nvidia.com/gpu": "0"}
    assert amounts(queue, "borrowingLimit") == {
        "cpu": {"cpu": "0", "memory": "0", "nvidia.com/gpu": "0"},
        "v100": {"cpu": "15", "memory": "55Gi", "nvidia.com/gpu": "2"},
    }


@pytest.mark.parametrize(
    ("keys", "limit"),
    [("cohort: c, borrow: none", "0"), ("cohort: c, borrow: unlimited", None), ("borrow: none", None)],
)
def test_none_and_unlimited(project, keys, limit):
    assert amounts(spec(project, f"{{{keys}, quota: {{mi300: {{gpu: 1}}}}}}"), "borrowingLimit") == {
        "mi300": {"amd.com/gpu": limit}
    }


def test_a_lent_share_is_capped_at_the_quota(project):
    queue = spec(project, "{cohort: c, quota: {v100: {gpu: 4, cpu: 2}}, lend: {v100: {gpu: 2}}}")
    assert amounts(queue, "lendingLimit") == {"v100": {"nvidia.com/gpu": "2", "cpu": "2", "memory": "55Gi"}}


@pytest.mark.parametrize(
    ("keys", "admitted", "local"),
    [
        ("namespaces: [b, a]", ["a", "b"], ["b/q", "a/q"]),
        ("namespaces: all", "all", []),
        ("namespaces: []", None, []),
        ("namespaces: all, localQueues: {default: [a]}", "all", ["a/default"]),
        ("localQueues: {x: [a], y: {namespaces: [b]}}", ["a", "b"], ["a/x", "b/y"]),
        ("name: other, namespaces: [a]", ["a"], ["a/other"]),
    ],
)
def test_who_is_admitted(project, keys, admitted, local):
    objects = rendered(project, f"queues: {{q: {{{keys}}}}}")
    [queue] = [body for body in objects.values() if body["kind"] == "ClusterQueue"]
    selector = queue["spec"].get("namespaceSelector")
    assert ("all" if selector == {} else selector and selector["matchExpressions"][0]["values"]) == admitted
    assert [key.removeprefix("LocalQueue/") for key in objects if key.startswith("Local")] == local


def test_external_objects_are_not_rendered_but_their_local_queues_are(project):
    objects = rendered(
        project,
        """
        platforms: {a: {external: true, topology: node}}
        cohorts: {c: {external: true}}
        priorities: {p: {external: true}}
        queues: {q: {external: true, cohort: c, quota: {a: {cpu: 1}}, localQueues: {mine: [team]}}}
        """,
    )
    assert {key: body["spec"] for key, body in objects.items()} == {"LocalQueue/team/mine": {"clusterQueue": "q"}}


def test_topologies(project):
    objects = rendered(
        project,
        """
        platforms:
          a: {flavor: true, labels: {p: a}, topology: node}
          b: {flavor: true, labels: {p: b}, topology: {name: racks}}
          c: {flavor: true, labels: {p: c}, topology: {name: racks, levels: [rack, kubernetes.io/hostname]}}
          d: {flavor: true, labels: {p: d}, topology: {name: theirs}}
          e: {flavor: true, labels: {p: e}, topology: none}
        """,
    )
    named = [objects[f"ResourceFlavor/{name}"]["spec"].get("topologyName") for name in "abcde"]
    assert named == ["a", "racks", "racks", "theirs", None]
    assert {key: len(body["spec"]["levels"]) for key, body in objects.items() if key.startswith("Topology")} == {
        "Topology/a": 1,
        "Topology/racks": 2,
    }


def test_one_topology_cannot_have_two_meanings(project):
    text = "platforms: {a: {flavor: true, topology: node}, b: {flavor: true, topology: {name: a, levels: [rack]}}}"
    assert [finding.code for finding in errors(project, text)] == ["input/duplicate-object"]


def test_every_amount_knows_its_line(project):
    done = build(project, PLATFORMS + "queues: {q: {cohort: c, quota: {v100: {gpu: 4}}, lend: {v100: {gpu: 1}}}}")
    [queue] = [obj for obj in done.objects if obj.kind == "ClusterQueue"]
    rows = ("spec", "resourceGroups", 0, "flavors", 0, "resources")
    assert done.locate(queue.at(*rows, 0, "lendingLimit")).path == "queues.q.lend.v100.gpu"
    assert done.locate(queue.at(*rows, 1, "nominalQuota")).path == "queues.q.quota.v100"


@pytest.mark.parametrize(("key", "field"), [("borrow", "borrowingLimit"), ("lend", "lendingLimit")])
def test_the_share_of_an_unlimited_amount_is_unlimited(project, key, field):
    queue = spec(project, f"{{cohort: c, quota: {{v100: {{gpu: 2}}}}, {key}: {{v100: {{gpu: unlimited, cpu: 3}}}}}}")
    assert amounts(queue, field) == {"v100": {"nvidia.com/gpu": None, "cpu": "3", "memory": None}}


def test_quota_may_be_on_a_name_that_kueue_maps_devices_to(project):
    queue = spec(project, "{quota: {tokens: {whole-gpus: 2, credits: 5, pods: 9}}}")
    assert amounts(queue) == {"tokens": {"whole-gpus": "2", "credits": "5", "pods": "9"}}
