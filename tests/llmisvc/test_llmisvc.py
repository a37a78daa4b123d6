import random

import pytest
import yaml

from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.core.systems import kind_of
from kgen.engine.check.run import run_rules
from kgen.model.validate import defaults
from kgen.systems.llmisvc.rules.fields import SPEC
from tests.rules.checking import changed, table, verdict
from tests.support import shared

SERVICE = yaml.safe_load("""
apiVersion: serving.kserve.io/v1alpha2
kind: LLMInferenceService
metadata: {name: chat, namespace: lab}
spec:
  model: {uri: "hf://example/chat"}
  template:
    containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
""")
POD = "{containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}"
MAIN, QUEUE = "spec template containers 0", "kueue.x-k8s.io/queue-name"
GPUS = f"{MAIN} resources limits nvidia.com/gpu"
GROUP = f"spec worker = {POD}; spec parallelism = {{data: 4, dataLocal: 1}}"
SCALED = "spec scaling = {minReplicas: 2, maxReplicas: 4, wva: {keda: {}}}"
DRA, ROUTE = "metadata annotations serving.kserve.io/exp-dra", "spec router route"
TIER = "spec kvCacheOffloading cpu = 1Gi; spec kvCacheOffloading secondary"
SERVICES = f"""
 -> ok
{GROUP}; spec prefill template = {POD}; spec router = {{route: {{}}, gateway: {{}}, scheduler: {{}}}} -> ok
metadata name = qwen2.5 -> llmisvc/invalid-field
spec workload = {{}} -> llmisvc/invalid-field
spec replicas = -1 -> llmisvc/invalid-field
spec template spec = {{}} -> llmisvc/invalid-field
spec router scheduler replicas = 0 -> llmisvc/invalid-field
{DRA}-device-count = "2" -> llmisvc/invalid-field
{DRA}-device-class = gpu.nvidia.com; {DRA}-device-count = "0" -> llmisvc/invalid-field
{DRA}-device-class = gpu.nvidia.com; {MAIN} resources = ~ -> ok
{TIER} = [fileSystem: {{emptyDir: {{size: 1Gi}}}}] -> ok
{TIER} = [fileSystem: {{}}] -> llmisvc/invalid-field
{TIER} = [fileSystem: {{pvc: {{ref: {{}}}}}}] -> llmisvc/invalid-field
spec kvCacheOffloading cpu = 2Gi -> warning llmisvc/small-shared-memory
spec kvCacheOffloading cpu = 2Gi; {GROUP} -> ok
spec kvCacheOffloading cpu = 2Gi; spec template volumes = [{{name: dshm, emptyDir: {{sizeLimit: 4Gi}}}}] -> ok
spec model = ~ -> llmisvc/invalid-model
spec model = ~; spec baseRefs = [name: unseen] -> ok
spec model uri = gs://a/b -> llmisvc/invalid-model
spec model uri = gs://a/b; spec storageInitializer enabled = false -> ok
spec model lora adapters = [{{name: a, uri: "pvc://a/b"}}] -> ok
spec model lora adapters = [{{name: chat, uri: "pvc://a/b"}}] -> llmisvc/invalid-model
spec model lora adapters = [{{name: a, uri: "oci://a/b"}}] -> llmisvc/invalid-model
spec model confidential = {{enabled: true, resourceId: "kbs:///a/b"}} -> llmisvc/invalid-model
spec model confidential = {{enabled: true, resourceId: "kbs:///a/b/c"}} -> ok
spec worker = {POD} -> llmisvc/invalid-parallelism
{GROUP}; spec parallelism dataLocal = ~ -> llmisvc/invalid-parallelism
{GROUP}; spec parallelism pipeline = 2 -> llmisvc/invalid-parallelism
{GROUP}; spec parallelism = {{data: 3, dataLocal: 2}}; {GPUS} = 2 -> llmisvc/invalid-parallelism
{GROUP}; spec parallelism = {{pipeline: 2}} -> llmisvc/missing-preset
{GROUP}; spec parallelism dataLocal = 2 -> llmisvc/gpu-count
spec parallelism tensor = 2 -> llmisvc/gpu-count
spec parallelism tensor = 2; {MAIN} command = [serve] -> ok
{GPUS} = 2 -> warning llmisvc/gpu-count
{GPUS} = 2; {MAIN} args = [--tensor-parallel-size=2] -> ok
{GPUS} = 2; spec parallelism pipeline = 2 -> warning llmisvc/parallelism-ignored
{MAIN} resources = ~ -> warning llmisvc/gpu-count
{MAIN} name = vllm -> kubernetes/missing-image, warning llmisvc/gpu-count
{SCALED} -> ok
{SCALED}; spec replicas = 1 -> llmisvc/invalid-scaling
{SCALED}; spec scaling maxReplicas = 1 -> llmisvc/invalid-scaling
{SCALED}; spec scaling wva hpa = {{}} -> llmisvc/invalid-scaling
{SCALED}; spec scaling wva keda idleReplicaCount = 1 -> ok
{SCALED}; spec scaling wva keda idleReplicaCount = 0 -> llmisvc/invalid-scaling
{SCALED}; spec prefill = {{template: {POD}, scaling: {{maxReplicas: 1, wva: {{hpa: {{}}}}}}}} -> llmisvc/invalid-scaling
{ROUTE} = {{group: a, weight: 1}} -> ok
{ROUTE} = {{weight: 1}} -> llmisvc/invalid-router
{ROUTE} http refs = [name: a]; spec router gateway = {{}} -> llmisvc/invalid-router
{ROUTE} http spec parentRefs = [name: a]; spec router gateway refs = [name: b] -> llmisvc/invalid-router
{ROUTE} http spec parentRefs = [name: a]; spec router gateway refs = [name: a] -> ok
spec router scheduler config = {{}} -> llmisvc/invalid-router
{MAIN} args = ['{{"a": 1}}'] -> llmisvc/shell-argument
{MAIN} args = ["'{{\\"a\\": 1}}'", --max-model-len 4096] -> ok
{MAIN} args = [--stop, <eos>] -> warning llmisvc/shell-argument
{MAIN} env = [{{name: A, value: "{{{{ messages }}}}"}}] -> llmisvc/go-template
{MAIN} env = [{{name: A, value: "{{{{ .Name }}}} {{{{`{{{{`}}}}"}}] -> ok
{MAIN} readinessProbe httpGet scheme = "{{{{ if .GlobalConfig.EnableTLS }}}}HTTPS{{{{else}}}}HTTP{{{{- end }}}}" -> ok
{MAIN} livenessProbe initialDelaySeconds = 120 -> ok
{MAIN} livenessProbe exec command = [ls] -> kubernetes/invalid-probe
{MAIN} volumeMounts = [{{name: home, mountPath: /root}}] -> ok
spec template volumes = [{{name: home, hostPath: {{path: /a}}}}] -> kubernetes/invalid-volume
"""


def config(name, spec, namespace="lab"):
    metadata = {"name": name, "namespace": namespace}
    return SERVICE | {"kind": "LLMInferenceServiceConfig", "metadata": metadata, "spec": yaml.safe_load(spec)}


def state_of(*bodies, **cluster):
    """A finding's source is the name of its object."""
    objects = [Object(body, {(): ()}, source=body["metadata"]["name"]) for body in bodies]
    return DesiredState(objects, defaults(cluster))


def found(*bodies, **cluster):
    return [each for each in run_rules(state_of(*bodies, **cluster)) if each.severity != "note"]


@pytest.mark.parametrize(("changes", "expected"), table(SERVICES))
def test_a_service(changes, expected):
    assert verdict(found(changed(SERVICE, changes))) == expected


def test_an_old_release_has_no_such_kind():
    assert verdict(found(SERVICE, kserve={"version": "0.15"})) == "llmisvc/invalid-field"


def test_each_part_is_a_workload():
    parts = f"{GROUP}; {SCALED}; spec prefill = {{replicas: 3, labels: {{{QUEUE}: b}}}}; spec router scheduler = {{}}"
    workloads = state_of(changed(SERVICE, f"{parts}; metadata labels {QUEUE} = a")).workloads
    assert [(each.gangs, each.surge, [(p.title, p.count, p.queue) for p in each.pods]) for each in workloads] == [
        ((2, 4), 0, [("chat decode leader", 1, "a"), ("chat decode worker", 3, "a")]),
        ((3, 3), 1, [("chat prefill server", 1, "b")]),
        ((1, 1), 0, [("chat scheduler", 1, "")]),
    ]
    assert {name: str(amount) for name, amount in workloads[2].pods[0].requests.items()} == {
        "cpu": "1256m",
        "memory": "2548Mi",
    }


def test_later_configs_win_and_a_finding_points_into_the_one_that_wrote_the_field():
    first = config("a", "{replicas: 2, template: {containers: [{name: log, image: a/log}, {name: main, args: [1]}]}}")
    bodies = changed(SERVICE, "spec baseRefs = [name: a, name: b]"), first, config("b", "replicas: 5", "kserve")
    [workload], [problem] = state_of(*bodies).workloads, found(*bodies)
    assert (workload.gangs, workload.pods[0].count_at.source) == ((5, 5), "b")
    assert problem.at[:2] == (("spec", "template", "containers", 1, "args", 0), "a")


@pytest.mark.parametrize(
    ("spec", "changes", "expected"),
    [
        ("replicas: 2", SCALED, "llmisvc/invalid-scaling"),
        ("baseRefs: [name: b]", "", "llmisvc/invalid-field"),
        ("parallelism: {tensor: 2}", f"{GPUS} = 2", "warning llmisvc/parallelism-ignored"),
        (f"{{worker: {POD}, parallelism: {{data: 2, dataLocal: 1}}}}", "", "llmisvc/parallelism-ignored"),
        (f"worker: {POD}", "spec parallelism = {data: 2, dataLocal: 1}", "ok"),
    ],
)
def test_a_service_with_its_config(spec, changes, expected):
    service = changed(SERVICE, f"spec baseRefs = [name: a]; {changes}")
    assert (verdict(found(service, config("a", spec))) or "ok") == expected


def test_a_config_of_another_team_is_not_taken():
    [workload] = state_of(changed(SERVICE, "spec baseRefs = [name: a]"), config("a", "replicas: 2", "other")).workloads
    assert (workload.gangs, workload.unknown[0]) == ((1, 1), "its baseRef a is not given")


def test_a_pipeline_preset_of_ones_own_is_used():
    pod = "{containers: [{name: main, image: a/vllm}]}"
    preset = config("kserve-config-llm-worker-pipeline-parallel", f"{{template: {pod}, worker: {pod}}}", "kserve")
    assert found(changed(SERVICE, f"{GROUP}; spec parallelism = {{pipeline: 2}}"), preset) == []


@pytest.mark.parametrize(
    ("before", "after", "frozen"),
    [
        (GROUP, "spec parallelism = {data: 8, dataLocal: 2}", []),
        (GROUP, "spec parallelism data = 8", ["spec.parallelism"]),
        ("", "spec parallelism tensor = 2; metadata labels team = a; spec prefill labels a = b", []),
        ("", f"metadata labels {QUEUE} = a", ["spec.labels"]),
        (GROUP, "spec labels a = b", []),
    ],
)
def test_what_cannot_change(before, after, frozen):
    stored, rules = changed(SERVICE, before), kind_of("serving.kserve.io", "LLMInferenceService").frozen
    assert [rule.paths[0] for rule in rules if not rule.unless(stored, changed(stored, after))] == frozen


def test_the_fields_are_those_of_the_crd():
    file = shared.path("upstream/kserve-llmisvc-0.20/crds/serving.kserve.io_llminferenceservices.yaml")
    versions = yaml.load(file.read_text(), yaml.CSafeLoader)["spec"]["versions"]

    def compare(shape, schemas):
        if isinstance(shape, dict):
            assert shape.keys() - {"!"} == {key for schema in schemas for key in schema["properties"]}
            for key in shape.keys() - {"!"}:
                compare(shape[key], [each["properties"][key] for each in schemas if key in each["properties"]])

    compare(SPEC, [version["schema"]["openAPIV3Schema"]["properties"]["spec"] for version in versions])


def test_a_value_of_any_shape_may_stand_anywhere():
    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    rng, rows, severities = random.Random(1), table(SERVICES), set()
    for _ in range(600):
        body = changed(SERVICE, rng.choice(rows)[0] + "; spec baseRefs = [name: a]")
        base = config("a", yaml.safe_dump(changed(SERVICE, rng.choice(rows)[0])["spec"]))
        holder, key = rng.choice([*places(body["spec"]), *places(base["spec"]), (body, "spec"), (base, "spec")])
        holder[key] = rng.choice([None, True, -1, 1.5, "", "x", [], [None], [[]], [{}], {}, {"name": []}])
        severities |= {problem.severity for problem in found(body, base)}
    assert severities == {"error", "warning"}
