import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgen.systems.katib.rules.job import scalars
from tests.katib.experiments import IMAGE, INJECTION, LR, build, changed, checked, faults, job, plain, short

SPACE = "spec.parameters.0.feasibleSpace"
KIND, SOURCE = "spec.metricsCollectorSpec.collector.kind", "spec.metricsCollectorSpec.source"
LISTED = {"spec.parameters.0.parameterType": "categorical"}
CONDITIONS = {"T.successCondition": "a", "T.failureCondition": "b"}
HELD = {"T.trialSpec": None, "T.configMap": {"configMapName": "t", "configMapNamespace": "k", "templatePath": "job"}}


def algorithm(name, **values):
    pairs = [{"name": key, "value": str(value)} for key, value in values.items()]
    return {"spec.algorithm": {"algorithmName": name, "algorithmSettings": pairs}}


def filtered(pattern):
    return {KIND: "File", f"{SOURCE}.filter.metricsFormat": [pattern]}


def fact(reference):
    declared = [{"name": "lr", "reference": "lr"}, {"name": "x", "reference": reference}]
    return {"T.trialParameters": declared, "C.args": ["${trialParameters.x}"]}


ERRORS = {
    "invalid-name": [{"metadata.name": name} for name in ("1a", "a" * 41, "a.b")],
    "invalid-count": [
        {"spec.maxTrialCount": 0},
        {"spec.maxTrialCount": 2},
        {"spec.parallelTrialCount": 0},
        {"spec.parallelTrialCount": 11},
        {"spec.maxFailedTrialCount": -1},
        {"spec.maxFailedTrialCount": 11},
        algorithm("hyperband", r_l=9, resource_name="lr"),
    ],
    "invalid-objective": [
        {"spec.objective.type": "max"},
        {"spec.objective.objectiveMetricName": None},
        {"spec.objective.additionalMetricNames": ["accuracy"]},
    ],
    "not-installed": [{"spec.algorithm": None}, {"spec.algorithm": {}}, {"spec.earlyStopping": {}}],
    "invalid-resume-policy": [{"spec.resumePolicy": "never"}],
    "invalid-search": [{"spec.parameters": None}, {"spec.nasConfig": {}}],
    "invalid-parameter": [
        {"spec.parameters.0.parameterType": "float"},
        {"spec.parameters.0.parameterType": "int"},
        LISTED,
        LISTED | {SPACE: {}},
        {f"{SPACE}.max": None},
        {f"{SPACE}.max": "high"},
        {f"{SPACE}.max": "0.01"},
        {f"{SPACE}.step": "0"},
        {f"{SPACE}.list": ["1"]},
        {f"{SPACE}.distribution": "log"},
        {f"{SPACE}.distribution": "logUniform", f"{SPACE}.min": "0"},
    ],
    "wrong-type": [{f"{SPACE}.max": 1}, {"spec.objective.goal": "1"}, {"spec.maxTrialCount": "9"}, {"T.retain": "no"}],
    "invalid-template": [
        {"spec.trialTemplate": None},
        {"T.primaryContainerName": None},
        {"T.trialSpec": None},
        {"T.configMap": HELD["T.configMap"]},
        CONDITIONS | HELD | {"T.configMap": {"configMapName": "t"}},
        HELD,
        {"J.apiVersion": None},
        {"J.metadata.name": "a"},
        {"J.metadata.namespace": "a"},
    ],
    "invalid-trial-parameter": [fact(each) for each in ("", "lr", "rate", "${trialSpec.Labels[a]}", "${trialSpec.A}")],
    "unused-parameter": [
        {"C.command": ["train"]},
        {"T.trialParameters.0.reference": "${trialSpec.Name}"},
    ],
    "unknown-parameter": [{"C.args": ["${trialParameters.x}"]}, {"C.args": ["${trialParameters.x"]}],
    "invalid-job": [
        {"J.spec.backofLimit": 1},
        {"C.imagePulPolicy": "Always"},
        {"J.metadata.labels.a": 1},
        {"J.spec.backoffLimit": "1"},
        {"C.env": [{"name": "A", "vaule": "1"}]},
        {"C.resources.limits": {}},
        {"C.env": [{"name": "A", "value": ""}]},
        {"P.hostNetwork": False},
        {"P.tolerations": []},
        {"P.volumes": [{"name": "a", "emptyDir": {"sizeLimit": "1024Mi"}}]},
        {"C.resources.limits.cpu": "${trialParameters.lr}"},
        {"P.restartPolicy": None},
    ],
    "no-primary-container": [{"C.name": "other"}],
    "entrypoint-unknown": [{"C.command": None, "C.args": [LR], "C.image": each} for each in ("a/b:1", "c.io/a/b")],
    "invalid-collector": [
        {KIND: "None"},
        {"spec.metricsCollectorSpec.collector": {}},
        {KIND: "Custom"},
        {KIND: "File", f"{SOURCE}.fileSystemPath.path": "a.log"},
        {KIND: "File", f"{SOURCE}.fileSystemPath.path": "/a.log"},
        {KIND: "File", f"{SOURCE}.fileSystemPath.kind": "Directory"},
        {KIND: "File", f"{SOURCE}.fileSystemPath.format": "CSV"},
        filtered("(a)(b)") | {f"{SOURCE}.fileSystemPath.format": "JSON"},
        {KIND: "TensorFlowEvent", f"{SOURCE}.fileSystemPath.format": "TEXT"},
    ],
    "invalid-filter": [filtered(each) for each in ("(a)", "(a)(b", "((a))", "(a)(?=b)(c)", r"(a)(b)\1", "(a);(b)")],
    "invalid-setting": [
        algorithm("random", seed=1),
        algorithm("tpe", gamma=1),
        algorithm("bayesianoptimization", acq_func="best"),
        algorithm("hyperband", r_l=3),
        algorithm("hyperband", r_l=3, resource_name="epochs"),
        algorithm("hyperband", r_l=3, resource_name="lr", eta=1),
        algorithm("pbt", suggestion_trial_dir="/a", n_population=4, truncation_threshold=0.2),
        {"spec.earlyStopping": {"algorithmName": "medianstop", "algorithmSettings": [{"name": "start_step"}]}},
    ],
    "search-does-not-suit-algorithm": [
        algorithm("grid"),
        algorithm("cmaes"),
        algorithm("multivariate-tpe") | {f"{SPACE}.distribution": "normal"},
    ],
    "value-breaks-template": [LISTED | {SPACE: {"list": ['a"b']}}],
    "grid-too-small": [algorithm("grid") | {f"{SPACE}.step": "0.1"}],
}
WARNINGS = {
    "unknown-field": [{"spec.maxTrials": 1}],
    "never-ends": [{"spec.maxTrialCount": None}],
    "not-installed": [algorithm("mine")],
    "invalid-setting": [algorithm("tpe", n_startup_trials=5), algorithm("sobol", random_state=1)],
    "command-is-changed": [
        {"C.args": ["two words"]},
        {"C.args": [""]},
        {"C.command": ["/bin/sh", "-c", f"train {LR}"]},
        {"C.command": ["sh", "-c", f"train {LR}\n"]},
    ],
}
FINE = [
    {},
    {"metadata.name": "a" * 40},
    {"spec.maxTrialCount": 2, "spec.parallelTrialCount": 2, "spec.maxFailedTrialCount": 0},
    {"spec.maxTrialCount": None, "spec.objective.goal": 1},
    algorithm("hyperband", r_l=9, resource_name="lr") | {"spec.parallelTrialCount": 9},
    algorithm("grid") | {f"{SPACE}.step": "0.1", "spec.maxTrialCount": 5},
    LISTED | {SPACE: {"list": ['a\\"b']}},
    fact("${trialSpec.Labels[a]}") | {"J.metadata.labels.a": "b"},
    CONDITIONS | HELD,
    {"C.command": ["bash", "-c", f"cd /a && train {LR}"]},
    {"C.args": ["--name='two words'", "&&", "true"]},
    {"C.args": ["two words"], KIND: "Push"},
    {"C.command": None, "C.args": [LR]},
    {"P.automountServiceAccountToken": False, "J.spec.backoffLimit": 0, "C.resources.limits.cpu": 1},
    *(filtered(each) for each in (r"(\pL+)=(\d+)", r"(?<a>\w+)=(?P<b>.*)\z", r"([\w(?=]+) \\1 (.)", r"([\w|-]+)=(.)")),
]


def cases(table):
    return [pytest.param(code, each, id=f"{code}-{n}") for code, group in table.items() for n, each in enumerate(group)]


def katib_faults(*bodies):
    return {fault for fault in faults(checked(*bodies)) if fault[1].startswith("katib/")}


@pytest.mark.parametrize(("code", "changes"), cases(ERRORS))
def test_error(code, changes):
    assert katib_faults(changed(changes)) == {("error", f"katib/{code}")}


@pytest.mark.parametrize(("code", "changes"), cases(WARNINGS))
def test_warning(code, changes):
    assert faults(checked(changed(changes))) == [("warning", f"katib/{code}")]


@pytest.mark.parametrize("changes", FINE)
def test_what_katib_runs_gets_no_error_or_warning(changes):
    assert faults(checked(changed(changes))) == []


@pytest.mark.parametrize(("labels", "found"), [(INJECTION, []), ({}, ["katib/namespace-not-enabled"])])
def test_the_label_is_checked_on_a_namespace_that_kgen_creates(project, labels, found):
    findings = build(project, short(), namespaces={"ml": {"labels": labels}}).findings
    assert [each.code for each in findings if each.code.startswith("katib/")] == found


def test_any_other_namespace_is_not_checked_once():
    findings = checked(plain(), changed({"metadata.name": "second"}))
    assert [each.severity for each in findings if "metrics-collector-injection" in each.message] == ["note"]


def test_a_template_in_a_config_map_is_checked_when_it_is_given():
    held = json.dumps(job(changed({"C.name": "other"})))
    holder = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "t", "namespace": "k"},
        "data": {"job": held},
    }
    assert katib_faults(changed(CONDITIONS | HELD), holder) == {("error", "katib/no-primary-container")}


def test_the_pods_of_a_training_job_are_checked():
    def replica(**fields):
        return {"template": {"spec": {"containers": [{"name": "pytorch", "image": IMAGE, "command": [LR], **fields}]}}}

    greedy = replica(resources={"requests": {"cpu": "2"}, "limits": {"cpu": "1"}})
    spec = {"pytorchReplicaSpecs": {"Master": replica() | {"replicas": 1}, "Worker": greedy}}
    experiment = changed(
        {
            "J": {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "spec": spec},
            "T.primaryContainerName": "pytorch",
        }
    )
    (found,) = (each for each in checked(experiment) if each.severity == "error")
    assert ".Worker.template.spec.containers[0].resources" in found.location.path


@pytest.mark.parametrize(("version", "ok"), [("0.17", False), ("0.18", True)])
def test_push_came_with_0_18(project, version, ok):
    assert build(project, short(collector="Push"), cluster={"katib": {"version": version}}).ok == ok


FULL = changed(algorithm("grid", random_state=1) | filtered("(a)(b)") | fact("${trialSpec.Labels[a]}"))
PATHS = sorted({path[:n] for path, _ in scalars(FULL["spec"], ("spec",)) for n in range(1, len(path) + 1)}, key=str)


@settings(max_examples=400)
@given(st.sampled_from(PATHS), st.sampled_from([None, "", "a", "1e999", 0, 1.5, True, [], [None], [[]], {}, {"a": 1}]))
def test_any_shape_anywhere_gives_findings_and_no_exception(path, value):
    holder = experiment = json.loads(json.dumps(FULL))
    for part in path[:-1]:
        holder = holder[part]
    holder[path[-1]] = value
    assert faults(checked(experiment))
