import re
import subprocess
import sys

import pytest
import yaml

from kgen.engine.check.images import uses
from tests.katib.experiments import IMAGE, INJECTION, LR, body, build, faults, job, pod, short, write
from tests.support import ROOT
from tests.support.building import rendered

QUEUE = "kueue.x-k8s.io/queue-name"
GPUS = {
    "platforms": {
        "cpu": {"arch": "amd64"},
        "v100": {"arch": "amd64", "labels": {"pool": "v100"}, "taints": ["gpu:NoSchedule"], "node": {"gpu": 4}},
    },
    "queues": {"gpus": {"namespaces": ["ml"], "quota": {"v100": {"gpu": 4}}}},
    "priorities": {"high": 10},
}
ON_GPUS = {"platform": "v100", "queue": "gpus", "priority": "high", "resources": {"gpu": 1}}


def name(project, experiment, key="tune"):
    return body(project, experiment, key)["metadata"]["name"]


def test_values_keep_their_typed_text(project):
    (experiment,) = rendered(
        project,
        """
        experiments:
          tune:
            objective: {minimize: loss, goal: 1e-3, record: accuracy}
            algorithm: {name: tpe, settings: {gamma: 0.10}}
            search:
              lr: {min: 1e-4, max: 0.10, distribution: logUniform}
              layers: {min: 1, max: 8}
              dropout: {min: 0, max: 1, type: double}
              flag: [true, no, 1.10, 007]
            trial: {image: "a/b:1"}
        """,
    ).values()
    spec = experiment["spec"]
    assert {each["name"]: (each["parameterType"], each["feasibleSpace"]) for each in spec["parameters"]} == {
        "lr": ("double", {"min": "1e-4", "max": "0.10", "distribution": "logUniform"}),
        "layers": ("int", {"min": "1", "max": "8"}),
        "dropout": ("double", {"min": "0", "max": "1"}),
        "flag": ("categorical", {"list": ["true", "no", "1.10", "007"]}),
    }
    assert spec["algorithm"] == {"algorithmName": "tpe", "algorithmSettings": [{"name": "gamma", "value": "0.10"}]}
    assert spec["objective"] == {
        "type": "minimize",
        "objectiveMetricName": "loss",
        "goal": 0.001,
        "additionalMetricNames": ["accuracy"],
    }


@pytest.mark.parametrize(("trials", "parallel"), [(1, 1), (2, 2), (10, 3), ({"max": 10, "parallel": 5}, 5)])
def test_the_parallel_count_never_defaults_above_the_most(project, trials, parallel):
    assert body(project, short(trials=trials))["spec"]["parallelTrialCount"] == parallel


def test_the_queue_is_on_the_job_and_not_on_the_experiment(project):
    experiment = body(project, short(ON_GPUS), **GPUS)
    assert job(experiment)["metadata"]["labels"] == {QUEUE: "gpus", "kueue.x-k8s.io/priority-class": "high"}
    assert not [label for label in experiment["metadata"]["labels"] if "kueue" in label]
    assert pod(experiment)["nodeSelector"] == {"pool": "v100", "kubernetes.io/arch": "amd64"}
    assert [each["key"] for each in pod(experiment)["tolerations"]] == ["gpu"]
    assert pod(experiment)["containers"][0]["resources"]["limits"] == {"nvidia.com/gpu": "1"}


@pytest.mark.parametrize(
    ("trial", "key"),
    [({"resources": {"gpu": 8}}, "resources.gpu"), ({"queue": "gpu"}, "queue"), ({"image": "a/B C:1"}, "image")],
)
def test_a_trial_gets_the_rules_for_pods_at_its_own_keys(project, trial, key):
    findings = build(project, short(ON_GPUS | trial), **GPUS).findings
    assert f"experiments.tune.trial.{key}" in [each.location.path for each in findings if each.severity != "note"]


def test_a_searched_selector_is_checked_with_a_real_value(project):
    experiment = short(search={"lr": ["v100"]})
    choice = {"spec": {"template": {"spec": {"nodeSelector": {"pool": "${trialParameters.lr}"}}}}}
    done = build(project, experiment | {"patch": {"spec": {"trialTemplate": {"trialSpec": choice}}}})
    assert faults(done.findings) == []
    assert done.state.pods[0].spec["nodeSelector"] == {"pool": "v100"}


def test_empty_values_that_the_webhook_refuses_are_left_out(project):
    trial = {"env": {"EMPTY": ""}, "tolerations": [{"key": "a", "value": ""}], "nodeSelector": {"value": ""}}
    spec = pod(body(project, short(trial)))
    assert spec["containers"][0]["env"] == [{"name": "EMPTY"}]
    assert spec["tolerations"] == [{"key": "a"}]
    assert spec["nodeSelector"] == {"value": ""}


@pytest.mark.parametrize(
    "edit",
    [
        {"trials": {"max": 50, "parallel": 7, "maxFailed": 2}},
        {"labels": {"team": "a"}, "annotations": {"note": "b"}},
        {"patch": {"spec": {"maxTrialCount": 99}}},
        {"algorithm": "random", "collector": {"kind": "StdOut"}, "resume": "Never"},
        {"search": {"lr": {"max": 0.1, "min": 0.01, "type": "double"}}},
    ],
)
def test_the_name_stays_when_katib_can_take_the_edit(project, edit):
    assert name(project, short(**edit)) == name(project, short())


def test_the_order_of_parameters_is_no_edit(project):
    trial = {"args": ["${trialParameters.a}"]}
    assert name(project, short(trial, search={"a": ["x"], "lr": ["y"]})) == name(
        project, short(trial, search={"lr": ["y"], "a": ["x"]})
    )


def test_every_other_edit_gives_a_new_name(project):
    edits = [
        {},
        {"algorithm": "tpe"},
        {"search": {"lr": {"min": 0.01, "max": 0.2}}},
        {"earlyStopping": "medianstop"},
        {"trial": {"image": "registry.example.com/train:2"}},
        {"trial": {"env": {"A": "b"}}},
        {"patch": {"spec": {"trialTemplate": {"retain": True}}}},
    ]
    assert len({name(project, short(**edit)) for edit in edits}) == len(edits)


def test_the_name_of_an_unchanged_experiment_is_a_promise(project):
    assert name(project, short()) == "tune-d7b6583e"


def test_long_names_fit_and_stay_apart(project):
    names = {name(project, short(), f"{'a' * 30}-search-{end}") for end in "xy"}
    assert len(names) == 2
    assert all(re.fullmatch("a{30}-[0-9a-f]{8}", each) for each in names)


@pytest.mark.parametrize(
    "experiment",
    [
        short({"python": "a.py:f"}),
        short({"cache": True}),
        short(queue="gpus"),
        short(algorithm={"name": "tpe", "nodeSelector": {"a": "b"}}),
        short(collector={"kind": "Push", "path": "/a/b"}),
    ],
)
def test_a_key_that_katib_cannot_carry_says_so(project, experiment):
    assert faults(build(project, experiment).findings) == [("error", "katib/unsupported-key")]


def test_a_trial_image_is_among_the_environments(project):
    assert [use.image for use in uses(build(project, short()).state)] == [IMAGE]


def test_nothing_of_katib_is_imported_without_an_experiment(project):
    project.env("namespaces: {ml: {}}")
    program = (
        "import sys; from pathlib import Path; from kgen.build import Build, Environment;"
        "assert Build(Environment.at(Path('environments/demo/kgen.yaml'))).ok;"
        "print([name for name in sys.modules if name.startswith(('kgen.rendering.katib', 'kgen.checking.katib'))])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_the_api_server_accepts_the_experiment_and_its_job(project, cluster):
    trial = ON_GPUS | {
        "command": ["train", LR, "${trialSpec.Name}"],
        "secrets": {"TOKEN": {"name": "hub", "key": "token"}},
        "volumes": {"data": {"mountPath": "/data", "pvc": "data", "readOnly": True}},
        "sharedMemory": "1Gi",
        "serviceAccount": "trainer",
        "timeout": "1h",
    }
    experiment = short(trial, earlyStopping="medianstop", collector={"kind": "File", "path": "/out/metrics.log"})
    write(project, experiment, namespaces={"ml": {"labels": INJECTION}}, **GPUS)
    assert project.run("render", "demo").exit_code == 0
    (stored,) = (each for each in cluster.apply_all(project.manifests()) if each["kind"] == "Experiment")
    # The CRD keeps any field, so it is the Job that the server can really judge.
    made = job(stored) | {"metadata": job(stored)["metadata"] | {"name": "trial", "namespace": "ml"}}
    assert cluster.apply(made)["spec"]["activeDeadlineSeconds"] == 3600


def test_prod_has_an_experiment_on_ppc64le_that_the_api_server_accepts(cluster):
    files = (ROOT / "environments/prod/rendered/cluster").glob("*/*_*.yaml")
    wanted = [yaml.safe_load(file.read_bytes()) for file in files if file.parent.name in ("namespaces", "experiments")]
    (stored,) = (each for each in cluster.apply_all(wanted) if each["kind"] == "Experiment")
    assert pod(stored)["nodeSelector"]["kubernetes.io/arch"] == "ppc64le"
    namespace = stored["metadata"]["namespace"]
    assert cluster.apply(job(stored) | {"metadata": {"name": "trial", "namespace": namespace}})["metadata"]["uid"]
