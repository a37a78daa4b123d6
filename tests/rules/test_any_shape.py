"""A manifest or a patch can put any value anywhere, and no rule may crash on it."""

import pytest

from tests.rules import seeds
from tests.rules.checking import changed, problems
from tests.rules.mutations import misshapen

PREDICTOR = """
model = {modelFormat: {name: huggingface, version: '1'}, runtime: own, storageUri: 'a://b'}
model confidential enabled = true
storageUris = [{uri: 'oci://a', mountPath: /a}]
workerSpec = {pipelineParallelSize: 2, containers: [resources: {requests: {a.io/gpu: 1}}]}
autoScaling metrics = [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}]
logger = {mode: all, storage: {path: a}}
annotations = {autoscaling.knative.dev/metric: cpu, autoscaling.knative.dev/class: a}
scaleMetric = cpu
minReplicas = 0
"""
RUNTIME = {
    "apiVersion": "serving.kserve.io/v1alpha1",
    "kind": "ClusterServingRuntime",
    "metadata": {"name": "own"},
    "spec": {
        "supportedModelFormats": [{"name": "huggingface", "priority": 1}],
        "protocolVersions": ["v2"],
        "containers": [{"name": "kserve-container", "env": [{"name": "A"}], "resources": {"limits": {"cpu": 1}}}],
        "volumes": [{"name": "a"}],
        "workerSpec": {"containers": [{"name": "worker-container"}], "tensorParallelSize": 2},
    },
}


def elaborate(mode):
    body = seeds.service(changed({}, "; ".join(PREDICTOR.strip().splitlines())), mode)
    body["metadata"]["annotations"]["serving.kserve.io/autoscalerClass"] = "keda"
    return changed(
        body, "spec canary = [{trafficPercent: 1, predictor: {name: a, sklearn: {}}}]; spec explainer art = {}"
    )


FEATURES = changed(seeds.kubernetes()["ConfigMap"], "metadata name = config-features; data = {multi-container: a}")
QUEUED = "; ".join(
    f"metadata {part} kueue.x-k8s.io/{key} = '2'"
    for part, keys in (
        ("labels", "queue-name max-exec-time-seconds pod-group-name"),
        ("annotations", "pod-group-total-count job-min-parallelism podset-slice-size podset-group-name"),
    )
    for key in keys.split()
)
CASES = [
    *((body, []) for body in (*seeds.kubernetes().values(), *seeds.kueue().values(), seeds.service())),
    *((elaborate(mode), [RUNTIME]) for mode in ("Knative", "Standard")),
    (RUNTIME, [elaborate("Standard"), elaborate("Knative")]),
    *((changed(body, QUEUED), []) for body in seeds.rare().values()),
    (FEATURES, [seeds.service()]),
]


@pytest.mark.parametrize(("body", "others"), CASES, ids=[body["kind"] for body, _ in CASES])
def test_findings_are_whole_whatever_the_shape(body, others):
    found = [problem for each in misshapen(body) for problem in problems(each, *others)]
    assert found
    assert all(problem.message and problem.help for problem in found)
