"""Knative's own Service. What it shares with KServe's components is in test_knative.py."""

import pytest
import yaml

from kgen.build import Build
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.core.systems import kind_of
from kgen.model.validate import defaults
from kgen.source.discovery import Environment
from tests.rules.checking import changed, problems, table, verdict

SERVICE = yaml.safe_load("""
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: resize, namespace: lab}
spec:
  template:
    spec:
      containers: [{image: "registry.example.com/resize:1"}]
""")
FLAGS = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "config-features"}, "data": {}}
POD, MARKS = "spec template spec", "spec template metadata annotations"
SCALER = f"{MARKS} autoscaling.knative.dev"
SERVICES = f"""
 -> ok
metadata name = 1st -> knative/invalid-name
metadata name = ~ -> knative/invalid-name
metadata name = ~; metadata generateName = resize- -> ok
spec template metadata name = resize-v2 -> ok
spec template metadata name = v2 -> knative/invalid-name
spec template metadata name = resize-1.2 -> knative/invalid-name
metadata annotations autoscaling.knative.dev/min-scale = "1" -> knative/misplaced
metadata labels kueue.x-k8s.io/queue-name = q -> warning knative/misplaced
metadata annotations features.knative.dev/podspec-nodeselector = enabled -> warning knative/flag-ignored
metadata annotations features.knative.dev/podspec-dryrun = enabled -> ok
metadata annotations serving.knative.dev/rollout-duration = 380s -> ok
metadata annotations serving.knative.dev/rolloutDuration = "380" -> knative/invalid-setting
{SCALER}/min-scale = "2"; {SCALER}/max-scale = "0" -> ok
{SCALER}/minScale = "2"; {SCALER}/max-scale = "1" -> knative/invalid-setting
{MARKS} serving.knative.dev/rollout-duration = "1" -> warning knative/misplaced
{SCALER}/initial-scale = "99999999999" -> ok
{SCALER}/min-scale = "-1" -> knative/invalid-setting
{SCALER}/min-scale = "1"; {SCALER}/minScale = many -> ok
{SCALER}/min-scale = 1 -> kubernetes/not-a-string
{SCALER}/metric = cpu -> knative/invalid-setting
{SCALER}/metric = cpu; {SCALER}/class = hpa.autoscaling.knative.dev -> ok
{POD} timeoutSeconds = 601 -> warning knative/above-ceiling
{POD} timeoutSeconds = -1 -> knative/invalid-setting
{POD} containerConcurrency = -1 -> knative/invalid-setting
{POD} nodeSelector = {{pool: edge}} -> knative/flag-off
{POD} nodeName = gpu-1 -> knative/dropped-field
{POD} containers = [] -> kubernetes/missing-container
{POD} containers 0 image = ~ -> kubernetes/missing-image
{POD} containers 0 readinessProbe = {{httpGet: {{path: /}}}} -> ok
{POD} volumes = [{{name: a, emptyDir: {{}}}}] -> knative/unmounted-volume
spec traffic = [{{percent: 100}}, {{revisionName: resize-1, tag: old}}] -> ok
spec traffic = [{{percent: 90}}] -> knative/invalid-traffic
spec traffic = [{{percent: 110}}, {{percent: -10}}] -> knative/invalid-traffic
spec traffic = [{{percent: 100, latestRevision: false}}] -> knative/invalid-traffic
spec traffic = [{{percent: 100, latestRevision: true, revisionName: resize-1}}] -> knative/invalid-traffic
spec traffic = [{{percent: 100, tag: a}}, {{tag: a}}] -> knative/invalid-traffic
spec traffic = [{{percent: 100, tag: v1.2}}] -> knative/invalid-traffic
spec traffic = [{{percent: 100, configurationName: resize}}] -> knative/invalid-traffic
"""
ROW = kind_of("serving.knative.dev", "Service")


@pytest.mark.parametrize(("changes", "expected"), table(SERVICES))
def test_a_service(changes, expected):
    assert verdict(problems(FLAGS, changed(SERVICE, changes))) == expected


@pytest.mark.parametrize(
    ("changes", "gangs", "surge", "cpu"),
    [
        ("", (0, None), 1, "25m"),
        (f'{SCALER}/min-scale = "3"; {SCALER}/maxScale = "5"', (3, 5), 3, "25m"),
        (f'{SCALER}/initial-scale = "4"; {SCALER}/max-scale = "2"', (0, 2), 2, "25m"),
        (f"{MARKS} queue.sidecar.serving.knative.dev/cpu-resource-request = 200m", (0, None), 1, "200m"),
    ],
)
def test_its_size_comes_from_its_annotations(changes, gangs, surge, cpu):
    [workload] = DesiredState([Object(changed(SERVICE, changes), {(): ()})], defaults({})).workloads
    assert (workload.gangs, workload.surge, str(workload.pods[0].requests["cpu"])) == (gangs, surge, cpu)


def test_a_named_revision_changes_only_with_its_name():
    first, second = (changed(SERVICE, f"spec template metadata name = resize-{n}") for n in "12")
    [frozen] = ROW.frozen
    pairs = [(first, first), (first, second), (first, SERVICE), (SERVICE, SERVICE)]
    assert [frozen.unless(*pair) for pair in pairs] == [False, True, True, True]


def test_what_the_webhook_fills_into_lists_is_no_change():
    written = changed(
        SERVICE,
        f"{POD} volumes = [{{name: a, secret: {{secretName: a}}}}]; "
        f"{POD} containers 0 volumeMounts = [{{name: a, mountPath: /a}}]",
    )
    stored = changed(
        written,
        f"{POD} containers 0 name = user-container; {POD} containers 0 readinessProbe tcpSocket port = 0; "
        f"{POD} containers 0 volumeMounts 0 readOnly = true; spec traffic = [{{latestRevision: true, percent: 100}}]",
    )
    assert ROW.canonical(written, "") == ROW.canonical(stored, "") == stored


def test_its_flags_are_rendered(project):
    folder = project.env("apiVersion: kgen/v1\ncluster: {knative: {install: manifests}}\nmanifests: [service.yaml]\n")
    (folder / "service.yaml").write_text(yaml.safe_dump(changed(SERVICE, f"{POD} nodeSelector = {{pool: edge}}")))
    [flags] = Build(Environment.at(folder / "kgen.yaml")).state.of_kind("", "ConfigMap")
    assert flags.body["data"] == {"kubernetes.podspec-nodeselector": "enabled"}
