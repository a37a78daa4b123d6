"""The whole: quota, replicas and rollouts against capacity."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgen.engine.placement.packing import least_nodes
from kgen.engine.render.placement import REQUIRED
from tests.cross.scenes import T4, build, faults, found, job, serious, service

ROLLOUT = ["warning capacity/no-room-for-rollout"]
OVERCOMMITTED = ["warning capacity/overcommitted"]
TOO_MANY = ["error capacity/too-many-replicas"]


@pytest.mark.parametrize(
    ("mode", "gpus", "replicas", "expected"),
    [
        ("knative", 1, "4", []),
        ("knative", 1, "5", ROLLOUT),  # the new revision needs all five
        ("knative", 1, "9", TOO_MANY),
        ("knative", 1, "{min: 1, max: 99}", []),
        ("knative", 3, "1", []),
        ("knative", 3, "2", ROLLOUT),
        ("knative", 3, "3", TOO_MANY),
        ("standard", 4, "2", ROLLOUT),
        ("standard", 2, "3", []),
        ("standard", 1, "8", []),  # a quarter of them may stop first
    ],
)
def test_replicas_against_nodes(project, mode, gpus, replicas, expected):
    text = service(f"platform: v100, resources: {{gpu: {gpus}}}, replicas: {replicas}", mode)
    assert faults(project, text) == expected


def test_more_platforms_and_an_autoscaler_give_more_room(project):
    assert faults(project, service("platform: [v100, a100], resources: {gpu: 1}, replicas: 8")) == []
    eight = service("platform: v100, resources: {gpu: 1}, replicas: 8")
    assert faults(project, "platforms: {v100: {nodes: {min: 0, max: 4}}}\n" + eight) == []
    assert faults(project, "platforms: {v100: {nodes: null}}\n" + eight) == []


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [("{}", ROLLOUT), ("{type: Recreate}", []), ("{rollingUpdate: {maxUnavailable: 50%}}", [])],
)
def test_a_deployment_that_stops_a_pod_first_needs_no_room(project, strategy, expected):
    pod = "{nodeSelector: {pool: v100}, tolerations: [{operator: Exists}]}"
    work = job("{nvidia.com/gpu: 4}", kind="Deployment", pod=pod, spec=f"{{replicas: 2, strategy: {strategy}}}")
    assert faults(project, "", work) == expected


def test_replicas_that_must_be_apart_need_a_node_each(project):
    term = (
        "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {serving.kserve.io/inferenceservice: %s}}}"
    )
    fields = f"platform: cpu, replicas: 5, affinity: {{podAntiAffinity: {{{REQUIRED}: [%s]}}}}"
    assert faults(project, service(fields % (term % "llm"))) == TOO_MANY
    assert faults(project, service(fields % (term % "other"))) == []


@pytest.mark.parametrize(("count", "expected"), [(7, []), (8, ROLLOUT * 8), (9, ["warning capacity/overcommitted"])])
def test_services_share_a_platform(project, count, expected):
    one = "{predictor: {image: 'r.example/a:1', platform: v100, resources: {gpu: 1}}}"
    assert faults(project, f"inferenceServices: {{{', '.join(f's{n}: {one}' for n in range(count))}}}") == expected


@pytest.mark.parametrize(("quota", "expected"), [(1, ["error quota/too-many-replicas"]), (3, ROLLOUT), (4, [])])
def test_a_rollout_needs_quota_too(project, quota, expected):
    text = f"queues: {{q: {{namespaces: [team], quota: {{v100: {{gpu: {quota}}}}}}}}}\n"
    assert faults(project, text + service("platform: v100, queue: q, resources: {gpu: 1}, replicas: 2")) == expected


def test_queues_and_cohorts_add_up_against_capacity(project):
    text = "queues: {a: {cohort: c, quota: {v100: {gpu: 4}}}, b: {quota: {v100: {gpu: 3}}}}\n"
    text += "cohorts: {c: {quota: {v100: {gpu: %d}}}}"
    assert found(project, text % 1) == []
    [finding] = found(project, text % 2)
    assert finding.message == "a, b and c are promised 9 GPUs on v100, but its 2 nodes have 8"
    assert finding.location.path == "queues.a.quota.v100.gpu"


@pytest.mark.parametrize(
    ("lender", "warned"),
    [
        ("{cohort: c, quota: {v100: {gpu: 1}}}", False),
        ("{cohort: c, quota: {v100: {gpu: 1}}, lend: none}", True),
        ("{cohort: c, quota: {a100: {gpu: 1}}}", True),
        ("{cohort: other, quota: {v100: {gpu: 1}}}", True),
        ("{cohort: c, external: true}", False),
    ],
)
def test_borrowing_needs_a_lender(project, lender, warned):
    text = (
        f"queues: {{guest: {{cohort: c, quota: {{v100: {{gpu: 1}}}}, borrow: {{v100: {{gpu: 4}}}}}}, owner: {lender}}}"
    )
    assert faults(project, text) == ["warning quota/nobody-lends"] * warned


@pytest.mark.parametrize(
    ("platform", "queue", "warned"),
    [
        ("{}", "cohort: c, preemption: {reclaimWithinCohort: Any}", True),
        ("{}", "preemption: {withinClusterQueue: LowerPriority}", True),
        ("{scheduler: binpack}", "preemption: {withinClusterQueue: LowerPriority}", True),
        ("{}", "cohort: c, preemption: {reclaimWithinCohort: Never}", False),
        ("{}", "preemption: {reclaimWithinCohort: Any}", False),  # there is no cohort to reclaim from
        ("{topology: node}", "preemption: {withinClusterQueue: LowerPriority}", False),
        ("{nodes: {min: 1, max: 4}}", "preemption: {withinClusterQueue: LowerPriority}", False),
        ("{nodes: 1}", "preemption: {withinClusterQueue: LowerPriority}", False),
        ("{nodes: 4, node: {gpu: 1}}", "preemption: {withinClusterQueue: LowerPriority}", False),
    ],
)
def test_which_pools_can_fragment(project, platform, queue, warned):
    text = f"platforms: {{v100: {platform}}}\nqueues: {{q: {{quota: {{v100: {{gpu: 4}}}}, {queue}}}}}"
    assert faults(project, text) == ["warning capacity/gpus-can-fragment"] * warned


def services(*fields):
    each = (f"s{n}: {{predictor: {{image: 'r.example/a:1', {own}}}}}" for n, own in enumerate(fields))
    return f"inferenceServices: {{{', '.join(each)}}}\n"


@pytest.mark.parametrize(
    ("sizes", "expected"), [((3, 3, 2), OVERCOMMITTED), ((3, 2), ROLLOUT), ((2, 2), []), ((3, 1), [])]
)
def test_a_pods_gpus_are_on_one_node(project, sizes, expected):
    assert faults(project, services(*(f"platform: v100, resources: {{gpu: {n}}}" for n in sizes))) == expected


@given(st.lists(st.integers(1, 8), max_size=7))
def test_the_bound_on_nodes_is_never_beaten(sizes):
    def fewest(left, nodes):
        if not left:
            return len(nodes)
        size, *rest = left
        into = [[*nodes[:n], used + size, *nodes[n + 1 :]] for n, used in enumerate(nodes) if used + size <= 8]
        return min(fewest(rest, each) for each in (*into, [*nodes, size]))

    assert -(-sum(sizes) // 8) <= least_nodes(Counter(sizes), 8) <= fewest(sizes, [])


def test_services_with_a_choice_of_platforms_add_up(project):
    either, only = (f"platform: {where}, resources: {{gpu: 1}}, replicas: %d" for where in ("[v100, a100]", "v100"))
    [finding] = serious(project, services(either % 7, either % 7, only % 3))
    assert (
        finding.message == "the services on v100 and a100 need 17 GPUs at their least replicas, but their nodes have 16"
    )
    assert faults(project, services(either % 7, either % 7, only % 2)) == []


def test_a_service_that_is_too_much_alone_is_the_one_finding(project):
    each = "platform: v100, resources: {gpu: 1}, replicas: %d"
    assert faults(project, services(each % 9, each % 1)) == TOO_MANY


def test_a_deployment_counts_against_the_platform_that_it_selects(project):
    pod = "{nodeSelector: {t4: 'yes'}, tolerations: [operator: Exists]}"
    work = job("{nvidia.com/gpu: 1}", kind="Deployment", pod=pod, spec="{replicas: 5}")
    assert faults(project, T4, work) == ["warning capacity/too-many-replicas"]


def test_the_help_for_a_rollout_asks_for_enough_nodes(project):
    text = "platforms: {v100: {nodes: %d}}\n" + service("platform: v100, resources: {gpu: 1}, replicas: 7")
    [finding] = serious(project, text % 2)
    assert finding.help.startswith("add 2 nodes to v100")
    assert (faults(project, text % 3), faults(project, text % 4)) == (ROLLOUT, [])


@pytest.mark.parametrize(("quota", "queue", "warned"), [(8, "", True), (7, "", False), (8, ", queue: q", False)])
def test_services_outside_queues_leave_less_for_quota(project, quota, queue, warned):
    text = f"queues: {{q: {{namespaces: [team], quota: {{v100: {{gpu: {quota}}}}}}}}}\n"
    text += service(f"platform: v100, resources: {{gpu: 1}}{queue}")
    assert faults(project, text) == ["warning quota/above-capacity"] * warned


@pytest.mark.parametrize(
    ("topology", "cpus", "count", "level", "expected"),
    [
        ("node", 16, 3, "", TOO_MANY),
        ("node", 15, 4, "", []),
        ("none", 16, 3, "", ["warning capacity/gang-never-whole"]),  # they are admitted, and may take turns
        ("node", 16, 2, "required", TOO_MANY),
        ("node", 15, 2, "required", []),
        ("node", 16, 2, "preferred", []),
    ],
)
def test_with_a_topology_the_nodes_must_hold_a_whole_job(project, topology, cpus, count, level, expected):
    text = f"platforms: {{v100: {{topology: {topology}}}}}\n"
    text += "queues: {q: {namespaces: [team], quota: {v100: {gpu: 8}}}}"
    work = job(f"{{cpu: {cpus}}}", queue="q", spec=f"{{parallelism: {count}}}")
    if level:
        asked = {f"kueue.x-k8s.io/podset-{level}-topology": "kubernetes.io/hostname"}
        work["spec"]["template"]["metadata"]["annotations"] = asked
    assert faults(project, text, work) == expected


def test_gpus_under_their_full_name_can_fragment(project):
    text = "platforms: {v100: {node: {gpu: null, amd.com/gpu: 4}}}\n"
    text += "queues: {q: {quota: {v100: {amd.com/gpu: 4}}, preemption: {withinClusterQueue: LowerPriority}}}"
    assert faults(project, text) == ["warning capacity/gpus-can-fragment"]


@pytest.mark.parametrize("verb", ["borrow", "lend"])
@pytest.mark.parametrize(("limit", "warned"), [("none", True), ("{v100: {gpu: 0}}", False), ("unlimited", False)])
def test_a_cohorts_limit_holds_only_for_platforms_that_it_lists(project, verb, limit, warned):
    text = f"cohorts: {{root: {{}}, c: {{parent: root, {verb}: {limit}}}}}\n"
    done = build(project, text + "queues: {q: {cohort: c, quota: {v100: {gpu: 4}}}}")
    assert [(each.code, each.location.path) for each in done.findings if each.severity != "note"] == [
        ("kueue/no-effect", f"cohorts.c.{verb}")
    ] * warned


@pytest.mark.parametrize(("resource", "expected"), [("nvidia.com/gpu", []), ("cpu", ["error quota/never-admitted"])])
def test_kueue_rounds_up_a_quota_of_anything_but_cpu(project, resource, expected):
    text = f"queues: {{q: {{namespaces: [team], quota: {{v100: {{{resource}: 1.5}}}}}}}}"
    assert faults(project, text, job(f"{{{resource}: 2}}", queue="q")) == expected
