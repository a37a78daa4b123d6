"""Problem 2: placement is ignored unless config-features has the flag."""

import os
import subprocess

import pytest
import yaml

from tests.support import programs, shared
from tests.support.building import rendered

PLACED = """
namespace: serving
platforms:
  gpu: {labels: {pool: gpu}, taints: ["gpu:NoSchedule"]}
  cpu: {labels: {pool: cpu}}
inferenceServices:
  s:
    predictor: {platform: gpu, model: {format: triton, uri: "gs://m/s"}, spread: node}
    transformer: {platform: cpu, image: "tr:1"}
"""
FLAGS = {f"kubernetes.podspec-{name}": "enabled" for name in ("affinity", "nodeselector", "tolerations")}


def test_predictor_and_transformer_are_placed_apart_and_knative_lets_them(project):
    objects = rendered(project, PLACED)
    spec = objects["InferenceService/s"]["spec"]
    assert [spec[name]["nodeSelector"] for name in ("predictor", "transformer")] == [{"pool": "gpu"}, {"pool": "cpu"}]
    assert ["tolerations" in spec[name] for name in ("predictor", "transformer")] == [True, False]
    assert objects["ConfigMap/config-features"]["data"] == FLAGS


@pytest.mark.parametrize(
    ("keys", "patch", "flags"),
    [
        ("", "{}", []),
        ("sharedMemory: 1Gi", "{}", []),
        ("nodeSelector: {a: b}", "{nodeSelector: null}", []),
        ("", "{runtimeClassName: nvidia}", ["runtimeclassname"]),
        ("volumes: {v: {mountPath: /v, pvc: c, readOnly: true}}", "{}", ["persistent-volume-claim"]),
        ("volumes: {v: {mountPath: /v, pvc: c}}", "{}", ["persistent-volume-claim", "persistent-volume-write"]),
        ("", "{storageUris: [{uri: 's3://a', mountPath: /mnt/a}]}", ["init-containers"]),
        ("", "{model: {env: [{name: N, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}}", ["fieldref"]),
    ],
)
def test_exactly_the_flags_of_the_patched_pod(project, keys, patch, flags):
    predictor = f"{{model: {{format: sklearn, uri: 'pvc://c/m'}}, {keys}}}"
    text = f"inferenceServices: {{s: {{predictor: {predictor}, patch: {{spec: {{predictor: {patch}}}}}}}}}"
    found = rendered(project, text).get("ConfigMap/config-features", {"data": {}})
    assert list(found["data"]) == [f"kubernetes.podspec-{f}" for f in flags]


def test_an_included_runtime_brings_its_own_needs(project):
    project.write(
        "environments/demo/runtime.yaml",
        """
        apiVersion: serving.kserve.io/v1alpha1
        kind: ClusterServingRuntime
        metadata: {name: mine}
        spec: {tolerations: [{operator: Exists}], containers: [{name: kserve-container, image: "rt:1"}]}
        """,
    )
    text = "manifests: [runtime.yaml]\ninferenceServices: {s: {predictor: {model: {format: x, runtime: mine}}}}"
    assert list(rendered(project, text)["ConfigMap/config-features"]["data"]) == ["kubernetes.podspec-tolerations"]


def test_the_operator_gets_its_own_object_and_an_external_install_nothing(project, cluster):
    objects = rendered(
        project, PLACED + "cluster: {knative: {install: operator, features: {autodetect-http2: enabled}}}"
    )
    cluster.namespace("knative-serving")
    stored = cluster.apply(objects["KnativeServing/knative-serving"])
    assert stored["spec"]["config"]["features"] == FLAGS | {"autodetect-http2": "enabled"}
    assert list(rendered(project, PLACED + "cluster: {knative: {install: external}}")) == ["InferenceService/s"]


def test_the_component_adds_the_flags_to_upstreams_config_map(project):
    project.env(PLACED + "cluster: {knative: {install: kustomize}}")
    assert project.run("render").exit_code == 0
    features = os.path.relpath(shared.path("upstream/knative-1.23/config/features.yaml"))
    project.write(
        "kustomization.yaml", f"resources: [{features}]\ncomponents: [environments/demo/rendered/patches/knative]"
    )
    command = [programs.find("kustomize"), "build", "--load-restrictor=LoadRestrictionsNone"]
    data = yaml.safe_load(subprocess.run(command, capture_output=True, check=True).stdout)["data"]
    assert data.pop("_example")
    assert data == FLAGS
