"""The checks of a patched or written pipeline, with the SDK's protos as the oracle."""

import json
import random
from copy import deepcopy
from datetime import timedelta

import pytest
from google.protobuf.json_format import ParseDict, ParseError
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig
from kfp.pipeline_spec import pipeline_spec_pb2 as messages

from kgen.build import check_manifests
from kgen.core.objects import Object, dig
from kgen.systems.katib.rules.job import scalars
from kgen.systems.kfp import NEWEST
from kgen.systems.kfp.ir import fields, shape

LATER = {"policy", "KUBERNETES_RESOURCE_CLAIMS"}  # in the protos that the SDK installs, and not yet in KFP 2.17
STEPS = {
    "a": {
        "command": ["a", "{{inputs.n}}", "{{outputs.x.int}}", "{{outputs.f.path}}"],
        "outputs": ["x", "f"],
        "retries": 1,
        "timeout": "1m",
        "resources": {"cpu": 1, "gpu": 1, "disk": "1Gi"},
        "secrets": {"A": {"name": "s", "key": "k"}},
        "volumes": {"v": {"pvc": "v", "mountPath": "/v"}},
    },
    "b": {"command": ["b", "{{inputs.x}}", "{{inputs.f.path}}"]},
}
PIPELINE = {"params": {"n": 1}, "keepPods": "1m", "steps": STEPS}
ROOTS = {"S": "spec.pipelineSpec", "K": "spec.platformSpec.platforms.kubernetes"}
ROOTS |= {"T": f"{ROOTS['S']}.root.dag.tasks", "C": f"{ROOTS['K']}.deploymentSpec.executors"}
ROOTS |= {"E": f"{ROOTS['S']}.deploymentSpec.executors"}


def patched(dotted, value):
    first, _, rest = dotted.partition(".")
    for key in reversed(f"{ROOTS.get(first, first)}.{rest}".split(".")):
        value = {key: value}
    return PIPELINE | {"patch": value}


def described(descriptor):
    """A message of the protos, in the form of `fields`."""
    open_ended = {"Struct": dict, "Value": object, "Duration": timedelta}
    if descriptor.file.package == "google.protobuf":
        return open_ended[descriptor.name]
    rivals = [tuple(sorted(f.json_name for f in each.fields)) for each in descriptor.oneofs if len(each.fields) > 1]
    known = (each for each in descriptor.fields if each.json_name not in LATER)
    return {each.json_name: field_of(each) for each in known} | dict.fromkeys("|" * len(rivals), *rivals)


def field_of(field):
    if field.message_type and field.message_type.GetOptions().map_entry:
        return {"*": field_of(field.message_type.fields_by_name["value"])}
    if field.message_type or field.enum_type:
        one = described(field.message_type) if field.message_type else frozenset(field.enum_type.values_by_name) - LATER
    else:
        one = {field.TYPE_STRING: str, field.TYPE_BOOL: bool, field.TYPE_DOUBLE: float}.get(field.type, int)
    return [one] if field.is_repeated else one


def differences(ours, theirs, path=()):
    """The protos leave two structs open, which are messages of their own; and kgen what no release reads."""
    if isinstance(ours, fields.Since):
        yield from differences(ours.shape, theirs, path) if ours.version else ()
    elif isinstance(ours, list) and isinstance(theirs, list):
        yield from differences(ours[0], theirs[0], path)
    elif isinstance(ours, dict) and theirs is dict:
        inner = messages.PipelineDeploymentConfig if path == ("deploymentSpec",) else KubernetesExecutorConfig
        yield from differences(ours, described(inner.DESCRIPTOR), path)
    elif isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours.keys() | theirs.keys():
            yield from differences(ours.get(key), theirs.get(key), (*path, key))
    elif (tuple(sorted(ours)) if isinstance(ours, tuple) else ours) != theirs:
        yield path, ours, theirs


def test_the_table_of_fields_is_the_protos():
    assert list(differences(fields.PIPELINE_SPEC, described(messages.PipelineSpec.DESCRIPTOR))) == []
    assert list(differences(fields.PLATFORM, described(messages.SinglePlatformSpec.DESCRIPTOR))) == []


def sdk_parses(spec, platform):
    try:
        ParseDict(spec, messages.PipelineSpec())
        ParseDict(spec.get("deploymentSpec") or {}, messages.PipelineDeploymentConfig())
        ParseDict(platform, messages.PlatformSpec())
        for config in (dig(platform, "platforms", "kubernetes", "deploymentSpec", "executors") or {}).values():
            ParseDict(config, KubernetesExecutorConfig())
    except ParseError:
        return False
    return True


def test_a_changed_value_is_refused_just_when_the_protos_refuse_it(pipelines):
    spec, kubernetes = pipelines.render(PIPELINE)
    whole = {"spec": {"pipelineSpec": spec, "platformSpec": {"platforms": {"kubernetes": kubernetes}}}}
    paths, chance, verdicts = [path for path, _ in scalars(whole)], random.Random(0), set()
    for _ in range(400):
        body, path = deepcopy(whole), chance.choice(paths)
        value = dig(body, *path[:-1])[path[-1]] = chance.choice(["x", "3", "3s", 1.5, {"x": "y"}, ["x"]])
        if path[-1] == "parameterType" and value in ("3", 1.5):
            continue  # Python's parser makes a number of these, and Go's does not
        accepted = not list(shape.check(Object(body, {(): ()}), NEWEST))
        assert accepted == sdk_parses(*body["spec"].values()), (path, value)
        verdicts.add(accepted)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("dotted", "value", "word"),
    [
        ("spec.pipelinespec", {"a": 1}, "pipelineSpec?"),
        ("spec.pipelineSpec", None, "schemaVersion"),
        ("spec.platformSpec.platforms.kuberentes", {"platform": "a"}, "kubernetes?"),
        ("S.schemaVersion", "2.0.0", "2.1.0"),
        ("S.pipelineInfo.name", "My Pipeline", "refuses"),
        ("S.root.dag", None, "nothing to run"),
        ("S.root.inputDefinitions", None, 'no input parameter "n"'),
        ("S.root.inputDefinitions.parameters.n.defaultValue", "many", "NUMBER_INTEGER"),
        (
            "S.root.dag.outputs.parameters.y.valueFromParameter",
            {"producerSubtask": "a", "outputParameterKey": "y"},
            '"y"',
        ),
        ("S.components.comp-a.outputDefinitions", None, "no output"),
        ("S.components.comp-a.dag", {"tasks": {}}, "only one of"),
        ("T.a", None, 'no task "a"'),
        ("T.aa.retryPolicy.maxRetryCount", 1, "did you mean a?"),
        ("T.a.dependentTasks", ["nobody"], 'no task "nobody"'),
        ("T.a.dependentTasks", ["b"], "cycle"),
        ("T.a.componentRef.name", "comp-c", "no component"),
        ("T.a.triggerPolicy.conditon", "true", "condition?"),
        ("T.a.triggerPolicy.condition", "x >", "CEL"),
        ("T.a.triggerPolicy.strategy", "ALWAYS", "cannot be"),
        ("T.a.retryPolicy.backoffDuration", "5m", "seconds"),
        ("T.a.inputs.parameters.n", None, "does not give"),
        ("T.a.inputs.parameters.n.runtimeValue.constant", 2, "only one of"),
        ("E.exec-a", None, "no executor"),
        ("E.exec-a.container.image", None, "image"),
        ("E.exec-a.container.command", None, "entrypoint"),
        ("E.exec-a.container.args", ["{{$.inputs.parameters['m']}}"], 'no input parameter "m"'),
        ("E.exec-a.container.resources.resourceCpuLimit", 2, "quotes"),
        ("E.exec-a.container.resources.ephemeralStorage", "1Gi", "no field"),
        ("C.exec-aa.imagePullPolicy", "Always", "exec-a?"),
        ("C.exec-a.serviceAccountName", "me", "no field"),
    ],
)
def test_a_patch_that_breaks_the_ir_is_an_error(pipelines, dotted, value, word):
    found = [each for each in pipelines.findings(patched(dotted, value)) if each["code"] == "pipeline/invalid-ir"]
    assert word in " ".join(f"{each['message']} {each['help']}" for each in found)
    assert {each["severity"] for each in found} == {"error"}


@pytest.mark.parametrize(
    ("dotted", "value", "code"),
    [
        ("C.exec-a.imagePullPolicy", "Sometimes", "kubernetes/invalid-value"),
        ("C.exec-a.securityContext.runAsUser", -1, "kubernetes/invalid-value"),
        ("C.exec-a.fieldPathAsEnv", [{"name": "N", "fieldPath": "spec.node"}], "kubernetes/invalid-env"),
        ("C.exec-a.emptyDirMounts", [{"volumeName": "t", "mountPath": "/v"}], "kubernetes/duplicate"),
        ("C.exec-a.emptyDirMounts", [{"volumeName": "t", "mountPath": "/s3"}], "pipeline/kfp-cannot-carry"),
        ("C.exec-a.podAffinity", [{"topologyKey": "zone"}], "pipeline/kfp-cannot-carry"),
        ("E.exec-b.container.resources", {"cpuRequest": 2, "cpuLimit": 1}, "kubernetes/request-above-limit"),
    ],
)
def test_a_patched_pod_gets_the_pods_rules_at_the_patchs_line(pipelines, dotted, value, code):
    [finding] = pipelines.findings(patched(dotted, value))
    assert finding["code"] == code
    assert finding["path"].startswith("pipelines.p.patch.spec.")


@pytest.mark.parametrize(
    ("dotted", "value"),
    [
        ("S.defaultPipelineRoot", "s3://runs"),
        ("T.a.retryPolicy", {"backoffDuration": "1.5s", "backoffFactor": 2}),
        ("T.b.taskInfo.name", "The second step"),
        ("T.b.triggerPolicy.condition", "inputs.parameter_values['x'] > 1"),
        ("C.exec-b.imagePullSecret", [{"secretName": "registry"}]),
        ("C.exec-b.pvcMount", [{"pvcNameParameter": {"componentInputParameter": "n"}, "mountPath": "/v"}]),
        ("K.pipelineConfig.workspace.size", "1Gi"),
    ],
)
def test_a_sound_patch_has_no_finding_and_the_sdk_loads_it(pipelines, dotted, value):
    from kfp.components import load_component_from_file

    assert pipelines.findings(patched(dotted, value)) == []
    pipelines.render(patched(dotted, value))
    assert list(load_component_from_file(str(pipelines.folder / "pipeline.yaml")).component_spec.inputs) == ["n"]


def test_a_later_release_may_have_further_fields(pipelines):
    [finding] = pipelines.findings(patched("C.exec-a.hostUsers", False), top="cluster: {kfp: {version: '2.99'}}")
    assert (finding["code"], finding["severity"]) == ("pipeline/invalid-ir", "warning")


def test_what_the_sdk_compiles_passes_as_a_manifest_until_it_is_broken():
    from google.protobuf.json_format import MessageToDict
    from kfp import dsl

    @dsl.container_component
    def echo(word: str, said: dsl.OutputPath(str)):
        return dsl.ContainerSpec("busybox:1.37", ["echo", word, said])

    @dsl.pipeline
    def loops(words: list, first: str = "a") -> list[str]:
        with dsl.ExitHandler(echo(word="end")), dsl.If(first == "a"):
            echo(word=f"{first}!")
        with dsl.ParallelFor(words, parallelism=2) as word:
            task = echo(word=word)
        return dsl.Collected(task.outputs["said"])

    spec = {"pipelineName": "loops", "pipelineSpec": MessageToDict(loops.pipeline_spec)}
    written = json.dumps(
        {"apiVersion": "pipelines.kubeflow.org/v2beta1", "kind": "PipelineVersion", "metadata": {"name": "v1"}}
        | {"spec": spec}
    )

    def codes(text):
        from kgen.source.manifests import read_manifests

        return {each.code for each in check_manifests(*read_manifests(text, "v.yaml")) if each.severity != "note"}

    assert codes(written) == set()
    assert codes(written.replace('"executorLabel": "exec-echo"', '"executorLabel": "gone"')) == {"pipeline/invalid-ir"}
