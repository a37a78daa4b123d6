"""Two bodies of one object."""

import copy

import pytest
import yaml

from kgen.engine.diff.compare import compare

SERVICE = "apiVersion: serving.kserve.io/v1beta1\nkind: InferenceService\n"
QUEUE = "apiVersion: kueue.x-k8s.io/v1beta2\nkind: ClusterQueue\n"
OLD_QUEUE = QUEUE.replace("v1beta2", "v1beta1")
SECRET = "apiVersion: v1\nkind: Secret\n"


def predictor(fields):
    return f"{SERVICE}spec: {{predictor: {{{fields}}}}}"


def flavors(*names):
    return f"{QUEUE}spec: {{resourceGroups: [{{flavors: {[{'name': name} for name in names]}}}]}}"


def changed(before, after):
    bodies = [yaml.safe_load(before), yaml.safe_load(after)]
    untouched = copy.deepcopy(bodies)
    fields = compare(*bodies)
    assert bodies == untouched
    return [(field.path, field.before, field.after) for field in fields]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            predictor("model: {resources: {limits: {cpu: 57000m}}}"),
            predictor("model: {resources: {limits: {cpu: 57}}}"),
        ),
        (
            predictor("model: {resources: {limits: {memory: 1.5Gi}}}"),
            predictor("model: {resources: {limits: {memory: '1610612736'}}}"),
        ),
        (
            predictor("model: {env: [{name: A}, {name: B}]}"),
            predictor("model: {env: [{name: B}, {name: A, value: ''}]}"),
        ),
        (
            predictor("sklearn: {storageUri: u}"),
            predictor("model: {modelFormat: {name: sklearn}, storageUri: u, name: '', resources: {}}"),
        ),
        (
            predictor("model: {ports: [{containerPort: 80}]}"),
            predictor("model: {ports: [{containerPort: 80, protocol: TCP}]}"),
        ),
        (
            predictor("containers: [{image: i}]"),
            predictor("containers: [{name: kserve-container, image: i, resources: {limits: {memory: 2Gi}}}]"),
        ),
        (
            predictor("containers: [{name: mine, readinessProbe: {httpGet: {path: /}, initialDelaySeconds: 0}}]"),
            predictor("containers: [{name: kserve-container, readinessProbe: {httpGet: {path: /, port: 0}}}]"),
        ),
        (
            f"{SERVICE}spec: {{transformer: {{containers: [{{name: mine}}, {{name: side}}]}}}}",
            f"{SERVICE}spec: {{transformer: {{containers: [{{name: kserve-container}}, {{name: side}}]}}}}",
        ),
        (predictor("huggingface: {}"), predictor("model: {modelFormat: {name: huggingface}, protocolVersion: v2}")),
        (
            f"{SERVICE}metadata: {{annotations: {{serving.kserve.io/deploymentMode: Serverless}}}}",
            f"{SERVICE}metadata: {{annotations: {{serving.kserve.io/deploymentMode: Knative}}}}",
        ),
        (
            QUEUE,
            f"{QUEUE}spec: {{stopPolicy: None, preemption: {{borrowWithinCohort: {{policy: Never}}}}}}",
        ),
        (QUEUE, f"{QUEUE}metadata: {{uid: u, finalizers: [f], annotations: {{argocd.argoproj.io/tracking-id: t}}}}"),
        (QUEUE, f"{QUEUE}status: {{a: 1}}"),
        (f"{SECRET}stringData: {{k: hello}}", f"{SECRET}type: Opaque\ndata: {{k: aGVsbG8=}}"),
    ],
)
def test_spellings_of_one_thing_are_equal(one, other):
    assert changed(one, other) == changed(other, one) == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (QUEUE, f"{QUEUE}spec: {{namespaceSelector: {{}}}}", ("spec", None, {"namespaceSelector": {}})),
        (flavors("a", "b"), flavors("b", "a"), ("spec.resourceGroups[0].flavors (order)", ["a", "b"], ["b", "a"])),
        (flavors("a"), flavors("a", "b"), ("spec.resourceGroups[0].flavors[b]", None, {"name": "b"})),
        (predictor("x: 1"), predictor("x: true"), ("spec.predictor.x", 1, True)),
        (predictor("__x: 1"), predictor("__x: 2"), ("spec.predictor.__x", 1, 2)),
        (predictor("x: {a: 1}"), predictor("x: [{a: 1}]"), ("spec.predictor.x", {"a": 1}, [{"a": 1}])),
        (predictor("args: [a, b]"), predictor("args: [c, a, b]"), ("spec.predictor.args", ["a", "b"], ["c", "a", "b"])),
        (
            predictor("env: [{name: B}]"),
            predictor("env: [{name: A}, {name: B}]"),
            ("spec.predictor.env[A]", None, {"name": "A"}),
        ),
        (
            predictor("env: [{name: A}, {name: B, value: $(A)}]"),
            predictor("env: [{name: B, value: $(A)}, {name: A}]"),
            ("spec.predictor.env (order)", ["A", "B"], ["B", "A"]),
        ),
        (predictor("limits: {cpu: 8}"), predictor("limits: {cpu: 4000m}"), ("spec.predictor.limits.cpu", 8, 4)),
        (
            f"{QUEUE}spec: {{stopPolicy: Hold}}",
            f"{QUEUE}spec: {{stopPolicy: None}}",
            ("spec.stopPolicy", "Hold", "None"),
        ),
        (
            f"{OLD_QUEUE}spec: {{cohort: c, admissionChecks: [a], flavorFungibility: {{whenCanPreempt: Preempt}}}}",
            f"{QUEUE}spec: {{cohortName: c, admissionChecksStrategy: {{admissionChecks: [{{name: a}}]}}, "
            "flavorFungibility: {whenCanPreempt: MayStopSearch}}",
            ("apiVersion", "kueue.x-k8s.io/v1beta1", "kueue.x-k8s.io/v1beta2"),
        ),
        (f"{SECRET}stringData: {{k: a}}", f"{SECRET}stringData: {{k: b}}", ("data.k", "(hidden)", "(hidden, changed)")),
        (SECRET, f"{SECRET}stringData: {{k: b}}", ("data.k", None, "(hidden)")),
    ],
)
def test_a_real_change_is_one_field(before, after, expected):
    assert changed(before, after) == [expected]
