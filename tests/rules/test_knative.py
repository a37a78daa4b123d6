import pytest
import yaml

from kgen.systems.knative.flags import FLAGS
from tests.rules import seeds
from tests.rules.checking import changed, findings, problems, table, verdict
from tests.support import shared

MAIN, SIDE, INIT = "containers 0", "containers 1", "initContainers 0"
SCALER = "annotations autoscaling.knative.dev"
DROPPED = f"""
nodeName = gpu-1
terminationGracePeriodSeconds = 0
hostUsers = false
schedulingGates = [name: wait]
resources = {{limits: {{cpu: 1}}}}
serviceAccount = runner
{MAIN} lifecycle = {{preStop: {{sleep: {{seconds: 5}}}}}}
{MAIN} tty = true
{MAIN} ports 0 hostPort = 80
{MAIN} resources claims = [name: gpu]
{MAIN} volumeMounts 0 subPathExpr = a
{MAIN} securityContext procMount = Unmasked
{MAIN} livenessProbe terminationGracePeriodSeconds = 5
""".strip().splitlines()
PREDICTORS = f"""
 -> ok
{MAIN} tty = false; schedulingGates = []; automountServiceAccountToken = false -> ok
{MAIN} image = "i:1" -> knative/refused-field
{MAIN} image = registry.example.com/i -> knative/refused-field
{MAIN} image = docker.io/i:1 -> knative/refused-field
{MAIN} image = localhost:5000/i -> knative/refused-field
{MAIN} image = i -> warning knative/refused-field
{MAIN} image = localhost/i -> ok
{MAIN} image = r:5000/team/i -> ok
{MAIN} image = team/i -> ok
restartPolicy = Always -> warning knative/dropped-field
automountServiceAccountToken = true -> knative/refused-field
securityContext fsGroup = 1 -> ok
securityContext fsGroupChangePolicy = Always -> knative/refused-field
{MAIN} securityContext privileged = false -> ok
{MAIN} securityContext privileged = true -> knative/refused-field
{INIT} restartPolicy = Always -> knative/refused-field
{MAIN} ports 0 name = ~; {MAIN} livenessProbe tcpSocket port = http -> ok
{MAIN} ports 0 name = http; {MAIN} livenessProbe = ~ -> knative/invalid-port
{MAIN} ports 0 name = A_b; {MAIN} livenessProbe = ~ -> kubernetes/invalid-port
{MAIN} ports 0 protocol = UDP -> knative/invalid-port
{MAIN} ports = ~ -> knative/invalid-port
{SIDE} ports = [containerPort: 81] -> knative/invalid-port
{INIT} ports = [{{name: any, containerPort: 81}}] -> ok
{MAIN} ports 0 containerPort = 8012 -> knative/reserved
{MAIN} env 0 name = PORT -> knative/reserved
{SIDE} env = [name: PORT] -> ok
{SIDE} env = [name: K_SERVICE] -> knative/reserved
{SIDE} name = queue-proxy -> knative/reserved
{SIDE} name = ~ -> ok
{MAIN} readinessProbe = {{}} -> ok
{MAIN} readinessProbe httpGet port = ~ -> ok
{MAIN} readinessProbe periodSeconds = ~ -> knative/invalid-probe
{MAIN} livenessProbe tcpSocket port = admin -> knative/invalid-probe
{SIDE} readinessProbe httpGet path = / -> knative/invalid-probe
{MAIN} volumeMounts 2 = ~ -> knative/unmounted-volume
{MAIN} volumeMounts 1 readOnly = ~ -> knative/invalid-volume
{MAIN} volumeMounts 2 mountPath = /models/ -> kubernetes/duplicate
{MAIN} volumeMounts 2 mountPath = /dev/ -> knative/reserved
{MAIN} volumeMounts 2 mountPropagation = Bidirectional -> knative/refused-field
{INIT} volumeMounts 0 name = keys -> knative/invalid-volume
volumes 2 = {{name: keys, nfs: {{server: a, path: /}}}} -> knative/refused-field
volumes 2 = {{name: keys, image: {{}}}} -> knative/invalid-volume
volumes 2 = {{name: keys, projected: {{sources: [{{}}]}}}} -> knative/invalid-volume
volumes 2 = {{name: keys, projected: {{sources: [secret: {{}}]}}}} -> knative/invalid-volume
timeout = 600; containerConcurrency = 1000; canaryTrafficPercent = 100 -> ok
timeout = 601 -> warning knative/above-ceiling
canaryTrafficPercent = 101 -> knative/invalid-setting
{SCALER}/window = 1m30s -> ok
{SCALER}/window = 5s -> knative/invalid-setting
{SCALER}/targetUtilizationPercentage = "0.7" -> knative/invalid-setting
{SCALER}/metric = cpu -> knative/invalid-setting
{SCALER}/metric-aggregation-algorithm = mean -> knative/invalid-setting
{SCALER}/activation-scale = "3"; maxReplicas = 3 -> ok
{SCALER}/activation-scale = "4"; maxReplicas = 3 -> knative/invalid-setting
{SCALER}/activation-scale = "2"; minReplicas = 3 -> knative/invalid-setting
{SCALER}/target = Inf -> ok
{SCALER}/initialScale = "+3" -> ok
{SCALER}/initial-scale = many -> knative/invalid-setting
{SCALER}/maxScale = "0"; minReplicas = 2 -> ok
{SCALER}/maxScale = "1"; minReplicas = 2 -> knative/invalid-setting
{SCALER}/maxScale = many -> knative/invalid-setting
{SCALER}/maxScale = many; maxReplicas = 2 -> ok
annotations serving.knative.dev/progress-deadline = "" -> ok
annotations serving.knative.dev/rollout-duration = 2m -> ok
annotations serving.knative.dev/rollout-duration = "120" -> knative/invalid-setting
annotations queue.sidecar.serving.knative.dev/resource-percentage = "0.1" -> ok
annotations queue.sidecar.serving.knative.dev/resource-percentage = 20% -> knative/invalid-setting
priority = 0 -> warning knative/dropped-field
setHostnameAsFQDN = false -> warning knative/dropped-field
{MAIN} lifecycle = {{}} -> warning knative/dropped-field
{MAIN} env 0 name = TOKEN -> kubernetes/repeated-env
{MAIN} readinessProbe httpGet httpHeaders = [{{name: X_Key, value: a}}] -> ok
storageUris = [{{uri: 'hf://a/b', mountPath: /mnt/llama-3}}] -> ok
storageUris = [{{uri: 'hf://a/b', mountPath: /mnt/Llama-3.1}}] -> kserve/invalid-storage
storageUris = [{{uri: 'hf://a/b', mountPath: /mnt/A}}, {{uri: 'hf://a/c', mountPath: /mnt/B}}] -> ok
storageUris = [{{uri: 'pvc://a', mountPath: ''}}] -> kserve/invalid-storage
storageUris = [{{uri: 'pvc://a', mountPath: /keys}}] -> ok
storageUris = [{{uri: 'pvc://a', mountPath: /a}}]; {MAIN} volumeMounts 2 mountPath = /a -> kserve/invalid-storage
storageUris = [{{uri: 'oci://example.com/iris:1', mountPath: /iris}}] -> kserve/invalid-storage
storageUris = [uri: 's3://a/b']; {SIDE} volumeMounts = [{{name: mnt-models, mountPath: /a}}] -> ok
storageUris = [uri: 's3://a/b']; {SIDE} volumeMounts = [{{name: other, mountPath: /a}}] -> kubernetes/missing-volume
storageUris = [{{uri: 's3://a/b', mountPath: /scratch}}] -> ok
storageUris = [{{uri: 's3://a/b', mountPath: /models}}] -> kserve/invalid-storage
hostPID = true -> ok
hostPID = true; shareProcessNamespace = true -> kubernetes/invalid-value
hostPID = true; storageUris = [uri: 'oci://example.com/iris:1'] -> kubernetes/invalid-value
imagePullSecrets = [name: a, name: a] -> kubernetes/duplicate
volumes 2 = {{name: keys, projected: {{}}}} -> knative/invalid-volume
{MAIN} livenessProbe = {{grpc: {{port: 0}}}} -> kubernetes/invalid-probe
{MAIN} readinessProbe = {{grpc: {{port: 0}}}} -> ok
{INIT} ports = [containerPort: 0] -> kubernetes/invalid-port
{SCALER}/initialScale = many; {SCALER}/initial-scale = "1" -> ok
{MAIN} livenessProbe tcpSocket port = 0 -> ok
{MAIN} startupProbe tcpSocket port = 0 -> kubernetes/invalid-probe
volumes 3 = {{name: keys, emptyDir: {{}}}} -> kubernetes/duplicate
{SCALER}/initial-scale = "0" -> warning knative/above-ceiling
runtimeClassName = "" -> kubernetes/invalid-name
scaleMetric = "" -> kserve/invalid-autoscaling
annotations networking.knative.dev/visibility = cluster-local -> knative/invalid-setting
"""
SERVICE = "inferenceServices: {iris: {predictor: {image: 'server:1', %s}}}\n"
SELECTOR, CLAIM = "nodeSelector: {pool: gpu}", "volumes: {data: {mountPath: /data, pvc: data, readOnly: true}}"
KEY = "kubernetes.podspec-nodeselector"


def service(changes):
    return seeds.service(changed(seeds.service()["spec"]["predictor"], changes))


def config_map(data, **metadata):
    metadata = {"name": "config-features", "namespace": "knative-serving"} | metadata
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def flags_needed(predictor):
    """As the findings name them when every flag is off."""
    found = problems(seeds.service(yaml.safe_load(predictor)), config_map(dict.fromkeys(FLAGS, "disabled")))
    return sorted(each.message.split()[0].rpartition("spec-")[2] for each in found if each.code == "knative/flag-off")


@pytest.mark.parametrize(("changes", "expected"), table(PREDICTORS))
def test_predictor(changes, expected):
    assert verdict(problems(service(changes))) == expected


@pytest.mark.parametrize(("value", "expected"), [("many", ""), ("0", ""), ("-1", "knative/invalid-setting")])
def test_kserve_removes_an_initial_scale_of_the_service_that_is_no_number(value, expected):
    assert verdict(problems(changed(seeds.service(), f"metadata {SCALER}/initial-scale = '{value}'"))) == expected


def test_the_real_crd_drops_what_is_said_to_be_dropped(cluster):
    for changes in ["", *DROPPED]:
        body = service(changes)
        spec = {"template": {"spec": body["spec"]["predictor"]}}
        written = {"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": {"name": "a"}, "spec": spec}
        answer = cluster.client.post(cluster.path(written | {"metadata": {}}), params={"dryRun": "All"}, json=written)
        assert answer.is_success, answer.text
        assert ("unknown field" in answer.headers.get("Warning", "")) == bool(changes), changes
        assert verdict(problems(body)) == ("knative/dropped-field" if changes else ""), changes


@pytest.mark.parametrize(
    ("predictor", "expected"),
    [
        ("{sklearn: {storageUri: 'pvc://a'}, nodeSelector: {}, tolerations: [], hostIPC: false}", ""),
        ("{sklearn: {}, affinity: {}, shareProcessNamespace: false}", "affinity shareprocessnamespace"),
        ("{huggingface: {}}", "volumes-emptydir"),
        ("{sklearn: {}, storageUris: [uri: 's3://a']}", "init-containers volumes-emptydir"),
        ("{sklearn: {}, storageUris: [uri: 'pvc://a']}", "persistent-volume-claim persistent-volume-write"),
        ("{sklearn: {readinessProbe: {exec: {command: [a]}}}}", ""),
        ("{sklearn: {ports: [containerPort: 80], readinessProbe: {}}, containers: [name: b]}", "multi-container"),
        (
            "{sklearn: {readinessProbe: {}}, containers: [ports: [containerPort: 80]]}",
            "multi-container multi-container-probing",
        ),
    ],
)
def test_flags_that_a_predictor_needs(predictor, expected):
    assert flags_needed(predictor) == expected.split()


@pytest.mark.parametrize(("shape", "severity"), [("sklearn", ""), ("huggingface", "warning ")])
def test_volumes_of_one_name_merge_over_a_runtime_that_has_volumes(shape, severity):
    predictor = {shape: {"volumeMounts": [{"name": "a", "mountPath": "/a"}]}}
    body = seeds.service(predictor | {"volumes": [{"name": "a", "emptyDir": {}}] * 2})
    assert verdict(problems(body)) == f"{severity}kubernetes/duplicate"


def test_a_mount_at_dev_shm_must_keep_the_runtimes_name():
    own = "{huggingface: {volumeMounts: [{name: %s, mountPath: /dev/shm}]}, volumes: [{name: %s, emptyDir: {}}]}"
    (found,) = problems(seeds.service(yaml.safe_load(own % ("dshm", "dshm"))))
    assert (found.code, found.help[-6:]) == ("knative/unmounted-volume", "devshm")
    assert problems(seeds.service(yaml.safe_load(own % ("devshm", "devshm")))) == []


@pytest.mark.parametrize(
    ("use", "knative", "expected"),
    [
        (SELECTOR, "{}", ""),
        (SELECTOR, "{install: operator}", ""),
        (SELECTOR, f"{{features: {{{KEY}: Allowed}}}}", ""),
        (SELECTOR, f"{{features: {{{KEY}: true}}}}", "knative/flag-off, warning knative/flag-ignored"),
        (SELECTOR, "{install: external}", "knative/flag-off"),
        (SELECTOR, f"{{install: external, features: {{{KEY}: enabled}}}}", ""),
        (SELECTOR, "{features: {kubernetes.podspec-nodeSelector: enabled}}", "warning knative/flag-ignored"),
        (CLAIM, "{features: {kubernetes.podspec-persistent-volume-claim: allowed}}", "knative/flag-off"),
        (CLAIM, "{version: '1.2'}", ""),
        (CLAIM, "{version: '1.1'}", "knative/flag-too-new"),
        ("sharedMemory: 1Gi", "{install: external}", ""),
        ("sharedMemory: 1Gi", "{install: external, version: '1.7'}", "knative/flag-off"),
    ],
)
def test_flags_of_an_environment(project, use, knative, expected):
    assert verdict(findings(project, SERVICE % use + f"cluster: {{knative: {knative}}}")) == expected


def test_an_included_config_map_says_what_is_on(project):
    project.write("environments/demo/features.yaml", yaml.dump(config_map({KEY: "enabled"})))
    text = SERVICE % SELECTOR + "cluster: {knative: {install: external}}\nmanifests: [features.yaml]"
    assert findings(project, text) == []


def test_flags_among_plain_manifests():
    placed = seeds.service({"sklearn": {}, "nodeSelector": {"pool": "gpu"}})
    operator = {"apiVersion": "operator.knative.dev/v1beta1", "kind": "KnativeServing", "metadata": {"name": "a"}}
    merged = {"kustomize.toolkit.fluxcd.io/ssa": "Merge"}
    assert [each.code for each in problems(placed)] == ["knative/flags-not-checked"]
    assert [each.code for each in problems(placed, config_map({"a": "b"}, namespace="knative-eventing"))] == [
        "knative/flags-not-checked"
    ]
    assert problems(placed, config_map({KEY: "enabled"})) == []
    assert problems(placed, changed(operator, f"spec config features {KEY} = enabled")) == []
    assert verdict(problems(placed, config_map({}))) == "knative/flag-off"
    assert verdict(problems(placed, config_map({}, annotations=merged))) == "warning knative/flag-off"


def test_secure_defaults_allow_a_seccomp_profile():
    body = seeds.service({"sklearn": {}, "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}})
    assert verdict(problems(body, config_map({}))) == "knative/flag-off"
    assert problems(body, config_map({"secure-pod-defaults": "AllowRootBounded"})) == []
    emptied = changed(body, "spec predictor securityContext sysctls = []")
    assert problems(emptied, config_map({"secure-pod-defaults": "enabled"})) == []


@pytest.mark.parametrize(
    ("changes", "flag", "expected"),
    [
        ("", "enabled", ""),
        ("", "AllowRootBounded", ""),
        ("", "disabled", "kubernetes/invalid-value"),
        ("spec predictor sklearn securityContext seccompProfile type = ~", "enabled", ""),
        ("spec predictor sklearn securityContext seccompProfile type = Other", "enabled", "kubernetes/invalid-value"),
        ("spec predictor securityContext seccompProfile type = Unconfined", "enabled", "kubernetes/invalid-value"),
        ("metadata annotations serving.kserve.io/deploymentMode = Standard", "enabled", "kubernetes/invalid-value"),
    ],
)
def test_secure_defaults_give_a_containers_seccomp_profile_its_type(changes, flag, expected):
    body = seeds.service({"sklearn": {"securityContext": {"seccompProfile": {"type": ""}}}})
    assert verdict(problems(changed(body, changes), config_map({"secure-pod-defaults": flag}))) == expected
    assert [(each.severity, each.code) for each in problems(body)] == [("note", "knative/flags-not-checked")]


def test_a_claim_that_is_too_new_is_one_finding():
    body = service("volumes 1 persistentVolumeClaim readOnly = false")
    found = [each for each in problems(body, knative={"version": "1.1"}) if "persistent-volume" in each.message]
    assert [each.code for each in found] == ["knative/flag-too-new"]


def test_upstreams_config_map_passes_until_its_example_is_edited():
    body = yaml.safe_load(shared.path("upstream", "knative-1.23", "config", "features.yaml").read_text())
    assert problems(body) == []
    assert yaml.safe_load(body["data"]["_example"]).keys() <= FLAGS.keys()
    body["data"]["_example"] = body["data"]["_example"].replace(f'{KEY}: "disabled"', f'{KEY}: "enabled"')
    assert verdict(problems(body)) == "knative/edited-example"
