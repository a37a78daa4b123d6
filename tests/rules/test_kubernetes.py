import json

import pytest

from tests.rules import seeds
from tests.rules.checking import changed, errors, findings, problems, table, verdict

OBJECTS = seeds.kubernetes()
MAIN = "spec containers 0"
REQUESTS, LIMITS = f"{MAIN} resources requests", f"{MAIN} resources limits"
TERM = "spec affinity nodeAffinity requiredDuringSchedulingIgnoredDuringExecution nodeSelectorTerms"

PODS = f"""
 -> ok
metadata name = web.v2 -> ok
metadata name = Web -> kubernetes/invalid-name
metadata name = ~ -> kubernetes/invalid-name
metadata name = ~; metadata generateName = web- -> ok
metadata name = 7 -> kubernetes/not-a-string
metadata namespace = a.b -> kubernetes/invalid-name
metadata labels Example.com/a = b -> kubernetes/invalid-key
metadata annotations Example.com/a = b -> ok
metadata labels a = "" -> ok
metadata labels a = true -> kubernetes/not-a-string
metadata labels a = {"x" * 63} -> ok
metadata labels a = {"x" * 64} -> kubernetes/invalid-label-value
metadata annotations a = 1.5 -> kubernetes/not-a-string
metadata labels = [a] -> kubernetes/not-a-map
{REQUESTS} cpu = 2000m -> ok
{REQUESTS} cpu = 2001m -> kubernetes/request-above-limit
{REQUESTS} cpu = 0.5 -> ok
{REQUESTS} cpu = 8; {LIMITS} cpu = ~ -> ok
{REQUESTS} cpu = -1 -> kubernetes/invalid-quantity
{LIMITS} memory = 2GB -> kubernetes/invalid-quantity
{REQUESTS} memory = 0.1Gi -> ok
{REQUESTS} memory = 0 -> ok
{REQUESTS} memory = 512m -> warning kubernetes/too-few-bytes
{LIMITS} memory = 512 -> kubernetes/too-few-bytes
{LIMITS} ephemeral-storage = 100m -> kubernetes/too-few-bytes
{REQUESTS} nvidia.com/gpu = ~ -> ok
{REQUESTS} nvidia.com/gpu = 1000m -> ok
{LIMITS} nvidia.com/gpu = ~ -> kubernetes/unequal-resource
{LIMITS} nvidia.com/gpu = 2 -> kubernetes/unequal-resource
{LIMITS} example.com/fpga = 500m -> kubernetes/fractional-resource
{LIMITS} hugepages-1Gi = 1536Mi -> kubernetes/fractional-resource
{LIMITS} hugepages-big = 1Gi -> kubernetes/invalid-resource
{LIMITS} gpu = 1 -> kubernetes/invalid-resource
{MAIN} resources = {{limits: {{hugepages-2Mi: 2Mi}}}} -> kubernetes/invalid-resource
{MAIN} resources cpu = 1 -> kubernetes/invalid-resource
spec nodeSelector gpu = true -> kubernetes/not-a-string
spec tolerations 0 = {{operator: Exists}} -> ok
spec tolerations 0 = {{value: a}} -> kubernetes/invalid-toleration
spec tolerations 1 value = "" -> ok
spec tolerations 1 value = a -> kubernetes/invalid-toleration
spec tolerations 1 effect = NoSchedule -> kubernetes/invalid-toleration
{TERM} = [] -> kubernetes/invalid-affinity
{TERM} 0 matchExpressions 0 values = [] -> kubernetes/invalid-selector
{TERM} 0 matchExpressions 1 values = [8] -> kubernetes/not-a-string
{TERM} 0 matchFields = [{{key: metadata.name, operator: In, values: [a]}}] -> ok
{TERM} 0 matchFields = [{{key: zone, operator: In, values: [a]}}] -> kubernetes/invalid-affinity
spec topologySpreadConstraints 0 maxSkew = 0 -> kubernetes/invalid-affinity
{MAIN} image = 7 -> kubernetes/not-a-string
{MAIN} image = ~ -> kubernetes/missing-image
{MAIN} name = fetch -> kubernetes/duplicate
{MAIN} args 1 = 2 -> kubernetes/not-a-string
{MAIN} env 0 name = 1st.value -> ok
{MAIN} env 0 name = TOKEN -> warning kubernetes/repeated-env
{MAIN} env 1 value = a -> kubernetes/invalid-env
{MAIN} envFrom 0 configMapRef name = ~ -> kubernetes/invalid-env
{MAIN} securityContext runAsUser = 0 -> ok
spec securityContext supplementalGroups = [-1] -> kubernetes/invalid-value
{MAIN} ports 0 containerPort = "80" -> kubernetes/invalid-port
{MAIN} livenessProbe successThreshold = 2 -> kubernetes/invalid-probe
{MAIN} readinessProbe successThreshold = 2 -> ok
spec initContainers 0 startupProbe tcpSocket port = 80 -> kubernetes/invalid-probe
spec initContainers 0 startupProbe tcpSocket port = 80; spec initContainers 0 restartPolicy = Always -> ok
spec volumes 2 = ~ -> kubernetes/missing-volume
spec volumes 3 = {{name: unused}} -> ok
spec volumes 2 emptyDir = {{}} -> kubernetes/invalid-volume
spec volumes 2 secret items = [{{key: a}}] -> kubernetes/invalid-volume
spec volumes 2 = {{name: keys, projected: {{sources: [serviceAccountToken: {{}}]}}}} -> kubernetes/invalid-volume
spec volumes 0 emptyDir sizeLimit = 64m -> kubernetes/too-few-bytes
{MAIN} volumeMounts 1 mountPath = /keys -> kubernetes/duplicate
"""


@pytest.mark.parametrize(("changes", "expected"), table(PODS))
def test_pod(changes, expected):
    assert verdict(problems(changed(OBJECTS["Pod"], changes))) == expected


VARIABLE, FILE = f"{MAIN} env 0 valueFrom fieldRef fieldPath", "spec volumes 4 projected sources 0 downwardAPI items"
CLAIM = "spec volumes 3 ephemeral volumeClaimTemplate"
TOKEN = "spec volumes 4 projected sources 1 = {serviceAccountToken: {path: a, expirationSeconds: %d}}"
RARE = {
    "Pod": f"""
         -> ok
        spec dnsPolicy = none -> kubernetes/invalid-value
        spec dnsConfig = ~ -> kubernetes/invalid-value
        spec dnsConfig nameservers = ['::1', 010.0.0.1] -> ok
        spec dnsConfig nameservers = [dns.local] -> kubernetes/invalid-value
        spec dnsConfig nameservers = [1.1.1.1, 1.1.1.2, 1.1.1.3, 1.1.1.4] -> kubernetes/invalid-value
        spec dnsConfig searches = [., _tcp.a.local.] -> ok
        spec dnsConfig searches = [a/b] -> kubernetes/invalid-value
        spec hostAliases 0 ip = 10.0.0 -> kubernetes/invalid-value
        spec hostAliases 0 hostnames = [DB] -> kubernetes/invalid-value
        spec securityContext seccompProfile type = runtime/default -> kubernetes/invalid-value
        spec securityContext seccompProfile type = Localhost -> kubernetes/invalid-value
        spec securityContext seccompProfile = {{type: Localhost, localhostProfile: a.json}} -> ok
        {VARIABLE} = metadata.labels['app'] -> ok
        {VARIABLE} = spec.host -> ok
        {VARIABLE} = metadata.labels -> kubernetes/invalid-env
        {MAIN} env 1 valueFrom resourceFieldRef resource = limits.nvidia.com/gpu -> kubernetes/invalid-env
        {MAIN} envFrom 0 prefix = a=b -> kubernetes/invalid-env
        {MAIN} livenessProbe httpGet scheme = http -> kubernetes/invalid-probe
        {MAIN} livenessProbe httpGet httpHeaders 0 name = X_Key -> kubernetes/invalid-probe
        spec volumes 0 configMap defaultMode = 511 -> ok
        spec volumes 0 configMap defaultMode = 644 -> kubernetes/invalid-volume
        spec volumes 1 hostPath type = directory -> kubernetes/invalid-volume
        spec volumes 1 hostPath path = /data/../etc -> kubernetes/invalid-volume
        spec volumes 2 csi driver = S3.example.com -> ok
        spec volumes 2 csi driver = example.com/s3 -> kubernetes/invalid-volume
        {CLAIM} = ~ -> kubernetes/invalid-volume
        {CLAIM} = {{}} -> kubernetes/invalid-volume
        {CLAIM} spec accessModes = [RWO] -> kubernetes/invalid-volume
        {CLAIM} spec resources = ~ -> kubernetes/invalid-volume
        {FILE} 0 fieldRef = ~ -> kubernetes/invalid-volume
        {FILE} 0 fieldRef fieldPath = spec.nodeName -> kubernetes/invalid-volume
        {FILE} 1 = {{path: labels, fieldRef: {{fieldPath: metadata.name}}}} -> kubernetes/invalid-volume
        spec serviceAccountName = a; {TOKEN % 600} -> ok
        spec serviceAccountName = a; {TOKEN % 599} -> kubernetes/invalid-volume
    """,
    "Job": """
         -> ok
        spec parallelism = 0 -> ok
        spec parallelism = -1 -> kubernetes/invalid-value
        spec completionMode = indexed -> kubernetes/invalid-value
        spec completions = ~ -> kubernetes/invalid-value
        spec completions = ~; spec parallelism = ~ -> ok
    """,
}


@pytest.mark.parametrize(("kind", "changes", "expected"), [(k, *row) for k in RARE for row in table(RARE[k])])
def test_rarer_fields_as_the_api_server_takes_them(cluster, kind, changes, expected):
    body = changed(seeds.rare()[kind], changes)
    assert verdict(problems(body)) == expected
    answer = cluster.client.post(cluster.path(body | {"metadata": {}}), params={"dryRun": "All"}, json=body)
    assert answer.is_success == (not expected), answer.text


@pytest.mark.parametrize(
    ("api_version", "kind", "name", "expected"),
    [
        ("v1", "Namespace", "a.b", "kubernetes/invalid-name"),
        ("v1", "ServiceAccount", "a.b", ""),
        ("rbac.authorization.k8s.io/v1", "ClusterRole", "system:Viewer", ""),
        ("example.com/v1", "Widget", "Big", "warning kubernetes/invalid-name"),
        ("config.kueue.x-k8s.io/v1beta2", "Configuration", None, ""),
    ],
)
def test_names_by_kind(api_version, kind, name, expected):
    assert verdict(problems({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})) == expected


def test_a_stateful_set_mounts_its_claims():
    mount = "kind = StatefulSet; spec template spec containers 0 volumeMounts = [{name: data, mountPath: /data}]"
    body = changed(OBJECTS["Deployment"], mount)
    assert verdict(problems(body)) == "kubernetes/missing-volume"
    assert problems(changed(body, "spec volumeClaimTemplates = [metadata: {name: data}]")) == []


@pytest.mark.parametrize(("field", "most"), [("annotations", 256 * 1024 - 1), ("data", 1024 * 1024)])
def test_size_limits_are_the_api_servers(cluster, field, most):
    for size in (most, most + 1):
        body = changed(OBJECTS["ConfigMap"], "data = {}")
        (body if field == "data" else body["metadata"])[field] = {"k": "x" * size}
        is_stored = cluster.client.post(cluster.path(body | {"metadata": {}}), params={"dryRun": "All"}, json=body)
        assert is_stored.is_success == (size == most) == (not errors(body))


def test_a_secrets_value_is_never_shown():
    (found,) = problems({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"pin": 4711}})
    assert "4711" not in found.message + found.help


def test_a_step_is_checked_as_any_pod(project):
    (found,) = findings(
        project,
        """
        pipelines:
          train:
            steps:
              fit: {image: "fit:1", command: [fit], resources: {memory: 512m}}
        """,
    )
    assert (found.location.path, found.help) == ("pipelines.train.steps.fit.resources.memory", "did you mean 512Mi?")


@pytest.mark.parametrize(
    ("fields", "path"), [("resources: {disk: 512m}", "resources.disk"), ("sharedMemory: 512m", "sharedMemory")]
)
def test_a_steps_volumes_have_sizes_that_can_be_meant(project, fields, path):
    step = "{image: 'fit:1', command: [fit]}"
    text = f"pipelines: {{p: {{defaults: {{{fields}}}, steps: {{a: {step}, b: {step}}}}}}}"
    (found,) = findings(project, text)
    assert (found.location.path, found.help) == (f"pipelines.p.defaults.{path}", "did you mean 512Mi?")
    assert findings(project, text.replace("512m", "512Mi")) == []


@pytest.mark.parametrize(("key", "help"), [("Labels", "write labels"), ("lables", "did you mean labels?")])
def test_a_slip_in_metadata_is_one_error_in_a_patch_and_in_a_manifest(project, cluster, key, help):
    body = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a", key: {"b": "c"}}}
    strictly = {"dryRun": "All", "fieldValidation": "Strict"}
    assert key in cluster.client.post("/api/v1/namespaces", params=strictly, json=body).json()["message"]
    project.write("plain.json", json.dumps(body))
    project.env(f"namespaces: {{a: {{patch: {{metadata: {{{key}: {{b: c}}}}}}}}}}")
    for target, path in (("plain.json", "metadata"), ("demo", "namespaces.a.patch.metadata")):
        found = [(each["path"], each["help"]) for each in project.findings(target) if each["severity"] == "error"]
        assert found == [(f"{path}.{key}", help)]


def test_another_programs_file_may_have_any_metadata(project):
    project.write("plain.yaml", "{apiVersion: backstage.io/v1alpha1, kind: Component, metadata: {name: a, title: A}}")
    assert [each for each in project.findings("plain.yaml") if each["severity"] != "note"] == []
