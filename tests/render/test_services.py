import pytest

from tests.support.building import build, errors, rendered

PLATFORMS = """
namespace: serving
platforms:
  a: {arch: amd64, labels: {pool: a}, taints: ["gpu:NoSchedule"], topology: node}
  b: {arch: amd64, labels: {pool: b}, taints: ["gpu:NoSchedule"]}
  amd: {gpuResource: amd.com/gpu, labels: {pool: amd}}
"""
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def service(keys):
    return f"{PLATFORMS}inferenceServices: {{s: {{predictor: {{image: 'im:1', {keys}}}}}}}\n"


def predictor(project, keys, more=""):
    return rendered(project, service(keys) + more)["InferenceService/s"]["spec"]["predictor"]


@pytest.mark.parametrize(
    ("version", "mode", "spelt"),
    [
        ("0.15", "knative", "Serverless"),
        ("0.15.2", "standard", "RawDeployment"),
        ("0.16", "knative", "Knative"),
        ("0.20", "standard", "Standard"),
    ],
)
def test_the_mode_is_spelt_as_the_version_wants(project, version, mode, spelt):
    objects = rendered(
        project, service("nodeSelector: {pool: a}") + f"cluster: {{kserve: {{version: {version}, mode: {mode}}}}}"
    )
    assert objects["InferenceService/s"]["metadata"]["annotations"]["serving.kserve.io/deploymentMode"] == spelt
    assert ("ConfigMap/config-features" in objects) == (mode == "knative")


def test_resources_are_canonical_requests_and_limits(project):
    [container] = predictor(project, "platform: amd, resources: {cpu: 0.5, gpu: 1, disk: 1.5Gi}, limits: {cpu: 2}")[
        "containers"
    ]
    requests = {"cpu": "500m", "amd.com/gpu": "1", "ephemeral-storage": "1536Mi"}
    assert container["resources"] == {"requests": requests, "limits": requests | {"cpu": "2"}}


def test_text_keeps_what_was_typed(project):
    [container] = predictor(project, "args: [012, 1.10, on], env: {A: true, B: 1e3, C: , D: '$(A)'}")["containers"]
    assert container["args"] == ["012", "1.10", "on"]
    assert [variable["value"] for variable in container["env"]] == ["true", "1e3", "", "$(A)"]


def test_any_of_several_platforms_is_narrowed_by_the_components_own_terms(project):
    zone = "{key: zone, operator: In, values: [1]}"
    own = f"{{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{{matchExpressions: [{zone}]}}]}}}}}}"
    fields = predictor(project, f"platform: [a, b], affinity: {own}, tolerations: [{{key: spot, value: true}}]")
    assert fields["nodeSelector"] == {"kubernetes.io/arch": "amd64"}
    terms = fields["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    assert [[(each["key"], each["values"]) for each in term["matchExpressions"]] for term in terms] == [
        [("zone", ["1"]), ("pool", ["a"])],
        [("zone", ["1"]), ("pool", ["b"])],
    ]
    assert fields["tolerations"] == [
        {"key": "gpu", "operator": "Exists", "effect": "NoSchedule"},
        {"key": "spot", "value": "true"},
    ]


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ("platform: a, nodeSelector: {pool: b}", "placement/selector-contradicts-platform"),
        ("platform: [a, amd], resources: {gpu: 1}", "placement/ambiguous-gpu"),
        ("model: {format: sklearn}", "input/conflicting-keys"),
    ],
)
def test_what_cannot_be_rendered(project, keys, code):
    assert [finding.code for finding in errors(project, service(keys))] == [code]


def test_secrets_volumes_and_shared_memory(project):
    fields = predictor(
        project,
        "secrets: {T: {name: hf, key: token}}, sharedMemory: 2Gi, "
        "volumes: {m: {mountPath: /m, pvc: models, readOnly: true}, c: {mountPath: /c, configMap: conf}}",
    )
    assert fields["volumes"] == [
        {"name": "m", "persistentVolumeClaim": {"claimName": "models", "readOnly": True}},
        {"name": "c", "configMap": {"name": "conf"}},
        {"name": "devshm", "emptyDir": {"medium": "Memory", "sizeLimit": "2Gi"}},
    ]
    [container] = fields["containers"]
    assert [mount["mountPath"] for mount in container["volumeMounts"]] == ["/m", "/c", "/dev/shm"]
    assert container["env"] == [{"name": "T", "valueFrom": {"secretKeyRef": {"name": "hf", "key": "token"}}}]


def test_scaling_and_probes(project):
    fields = predictor(
        project, "replicas: 0, canary: 0, scale: {metric: rps, target: 5}, port: 9000, probes: {readiness: /ok}"
    )
    assert [fields[key] for key in ("minReplicas", "canaryTrafficPercent", "scaleMetric", "scaleTarget")] == [
        0,
        0,
        "rps",
        5,
    ]
    assert fields["containers"][0]["readinessProbe"] == {"httpGet": {"path": "/ok", "port": 9000}}


def test_scaling_on_cpu_under_knative_leaves_other_components_on_their_own_autoscaler(project):
    text = "inferenceServices: {s: {predictor: {image: 'im:1', scale: {metric: cpu}}, transformer: {image: 'tr:1'}}}"
    body = rendered(project, text)["InferenceService/s"]
    assert body["metadata"]["annotations"]["autoscaling.knative.dev/class"] == "hpa.autoscaling.knative.dev"
    assert body["spec"]["transformer"]["annotations"] == {
        "autoscaling.knative.dev/class": "kpa.autoscaling.knative.dev"
    }


def test_a_queue_is_reached_through_its_local_queue_and_a_mixed_one_by_asking_for_topology(project):
    more = "priorities: {high: {name: p1, value: 1}}\n"
    more += "queues: {q: {localQueues: {mine: [serving]}, quota: {a: {cpu: 1}, b: {cpu: 1}}}}"
    fields = predictor(project, "platform: a, queue: q, priority: high", more)
    assert fields["labels"] == {"kueue.x-k8s.io/queue-name": "mine", "kueue.x-k8s.io/priority-class": "p1"}
    assert fields["annotations"] == {"kueue.x-k8s.io/podset-unconstrained-topology": "true"}
    assert "annotations" not in predictor(project, "platform: b, queue: q", more)


def test_an_image_is_a_key_or_a_reference_and_a_bare_word_is_doubted(project):
    text = "images: {front: {ref: 'r.example.com/f:1'}}\ninferenceServices: {s: {predictor: {image: %s}}}"
    containers = rendered(project, text % "front")["InferenceService/s"]["spec"]["predictor"]["containers"]
    assert containers[0]["image"] == "r.example.com/f:1"
    [finding] = build(project, text % "frnot").findings
    assert (finding.severity, finding.help) == ("warning", "did you mean front?")


def test_a_queue_leads_to_its_local_queue_when_neither_has_a_namespace(project):
    text = "queues: {q: {localQueues: {local: {}}}}\ninferenceServices: {s: {predictor: {image: 'im:1', queue: q}}}"
    labels = rendered(project, text)["InferenceService/s"]["spec"]["predictor"]["labels"]
    assert labels == {"kueue.x-k8s.io/queue-name": "local"}


def test_spread_follows_a_name_that_a_patch_gives(project):
    service = "{predictor: {image: example/server, spread: node}, patch: {metadata: {name: renamed}}}"
    project.env(f"inferenceServices: {{a: {service}}}")
    assert project.run("render").exit_code == 0
    apart = project.objects()["InferenceService/renamed"]["spec"]["predictor"]["affinity"]["podAntiAffinity"]
    [term] = apart["preferredDuringSchedulingIgnoredDuringExecution"]
    assert term["podAffinityTerm"]["labelSelector"]["matchLabels"]["serving.kserve.io/inferenceservice"] == "renamed"
