"""Lists merge as Kubernetes merges them: its own types, and kubectl's own merge, are the oracles."""

import json
import subprocess

import pytest
import yaml

from kgen.core.objects import Object
from kgen.engine.render.patch import apply_patches
from kgen.model.types import Patch
from kgen.source.list_keys import LIST_KEYS
from tests.support import programs

POD = yaml.safe_load("""
apiVersion: v1
kind: Pod
metadata: {name: p, finalizers: [a/one], ownerReferences: [{uid: "1", name: x, kind: A, apiVersion: v1}]}
spec:
  containers:
    - name: c
      volumeMounts: [{name: data, mountPath: /a}, {name: twice, mountPath: /x}, {name: twice, mountPath: /y}]
      volumeDevices: [{name: disk, devicePath: /dev/a}]
      ports: [{containerPort: 80, name: http}, {containerPort: 81}]
      readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: A, value: a}]}}
  hostAliases: [{ip: 10.0.0.1, hostnames: [a]}]
  tolerations: [{key: a}]
  topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]
  securityContext: {sysctls: [{name: a, value: "1"}]}
""")
CONTAINER = "spec: {containers: [{name: c, %s}]}"


def patched(text):
    obj = Object(POD, {(): ()})
    return obj, apply_patches(obj, [Patch("patch", yaml.safe_load(text))], ())


def unordered(value):
    if isinstance(value, dict):
        return {key: unordered(value[key]) for key in sorted(value)}
    return sorted(map(unordered, value), key=str) if isinstance(value, list) else value


@pytest.mark.parametrize(
    "patch",
    [
        CONTAINER % "volumeMounts: [{name: data, mountPath: /b}], volumeDevices: [{name: disk, devicePath: /dev/b}]",
        CONTAINER % "volumeMounts: [{name: other, mountPath: /a}, {mountPath: /y, $patch: delete}]",
        CONTAINER % "ports: [{containerPort: 82}, {containerPort: 80, name: web, protocol: TCP}]",
        CONTAINER % "readinessProbe: {httpGet: {httpHeaders: [{name: B, value: b}]}}",
        "spec: {hostAliases: [{ip: 10.0.0.2}], tolerations: [{key: b}], securityContext: {sysctls: [{name: b}]}}",
        "spec: {topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}, {topologyKey: x}]}",
        "metadata: {finalizers: [a/two, a/one], ownerReferences: [{uid: '2', name: x}]}",
    ],
)
def test_a_patch_gives_what_kubectl_gives(patch):
    command = [programs.find("kubectl"), "patch", "--local", "-f-", "-ojson", "-p", patch]
    theirs = subprocess.run(command, input=json.dumps(POD), capture_output=True, text=True, check=True).stdout
    obj, problems = patched(patch)
    assert (unordered(obj.body), problems) == (unordered(json.loads(theirs)), [])


def test_one_port_may_be_open_for_two_protocols():
    obj, _ = patched(CONTAINER % "ports: [{containerPort: 81, protocol: UDP}]")
    assert obj.body["spec"]["containers"][0]["ports"][1:] == [
        {"containerPort": 81},
        {"containerPort": 81, "protocol": "UDP"},
    ]


def test_a_name_stands_for_the_key_only_where_it_picks_out_one_item():
    obj, problems = patched(CONTAINER % "volumeMounts: [{name: data, readOnly: true}]")
    first, *others = obj.body["spec"]["containers"][0]["volumeMounts"]
    assert (first, len(others), problems) == ({"name": "data", "mountPath": "/a", "readOnly": True}, 2, [])
    for name in ("twice", "absent"):
        [problem] = patched(CONTAINER % f"volumeMounts: [{{name: {name}, readOnly: true}}]")[1]
        assert (problem.code, problem.help) == ("input/invalid-patch", "add its mountPath")


def test_the_table_is_that_of_kubernetes_types(newest_control_plane):
    types = newest_control_plane.client.get("/openapi/v3/api/v1").json()["components"]["schemas"]
    unseen, keys = ["io.k8s.api.core.v1.PodTemplateSpec", "io.k8s.api.core.v1.ServiceSpec"], {}
    for name in unseen:
        for field, schema in types[name].get("properties", {}).items():
            for inner in (each["$ref"].rpartition("/")[2] for each in schema.get("items", schema).get("allOf", [])):
                unseen += [] if inner in unseen else [inner]
                if "items" in schema:
                    key = (
                        schema.get("x-kubernetes-patch-merge-key") or schema.get("x-kubernetes-list-map-keys", [""])[0]
                    )
                    if key or "name" in types[inner]["properties"]:
                        keys.setdefault(field, set()).update(filter(None, [key]))
    assert keys["volumeMounts"] == {"mountPath"}
    assert keys == {field: set(LIST_KEYS.get(field, ["absent"])) for field in keys}
