"""The whole: quota, replicas and rollouts against capacity."""

import pytest

from kgen.rendering.placement import REQUIRED
from tests.cross.scenes import faults, found, job, service

ROLLOUT = ["warning capacity/no-room-for-rollout"]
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
