import pytest
import yaml

from kgen.systems.lws.rules import SPEC
from tests.rules.checking import changed, table
from tests.rules.operated import (
    POD,
    QUEUED,
    assert_any_shape_is_read,
    assert_shape_is_the_crds,
    body_of,
    said,
    sets,
    state_of,
)

LWS = body_of("""
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: serve, namespace: team-a}
spec: {replicas: 4, leaderWorkerTemplate: {size: 9, workerTemplate: POD}}
""")
T, R = "spec leaderWorkerTemplate", "spec rolloutStrategy rollingUpdateConfiguration"
SUB, BAD = f"{T} subGroupPolicy", "lws/invalid-spec at"
EXCLUSIVE = "metadata annotations leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology = rack"
MOUNT = f"{T} workerTemplate spec containers 0 volumeMounts = [{{name: cache, mountPath: /c}}]"
RULES = f"""
 -> ok
metadata name = 7b -> kubernetes/invalid-name at name
metadata name = llama-3.1 -> kubernetes/invalid-name at name
metadata name = {"a" * 50} -> ok
metadata name = {"a" * 51} -> kubernetes/invalid-name at name
metadata name = {"a" * 52}; {T} size = 1 -> ok
spec replicas = -1 -> {BAD} replicas
spec replicas = "2" -> {BAD} replicas
spec replicas = 70000; {T} size = 70000 -> {BAD} replicas
spec replicas = 1000001 -> kueue/invalid-workload at replicas
spec size = 2 -> warning {BAD} size
spec startupPolicy = Ready -> {BAD} startupPolicy
{T} size = 0 -> {BAD} size
{T} workerTemplate spec restartPolicy = Never -> kubernetes/invalid-value at restartPolicy
{MOUNT} -> kubernetes/missing-volume at name
{MOUNT}; {T} volumeClaimTemplates = [metadata: {{name: cache}}] -> ok
{R} maxUnavailable = 0 -> {BAD} maxUnavailable
{R} maxUnavailable = 0; spec replicas = 0 -> ok
{R} maxUnavailable = 24% -> {BAD} maxUnavailable
{R} maxUnavailable = 25% -> ok
{R} maxUnavailable = 0; {R} maxSurge = 1% -> ok
{R} maxSurge = 101% -> {BAD} maxSurge
{R} maxSurge = "1" -> {BAD} maxSurge
{R} partition = -1 -> {BAD} partition
{R} maxSurge = 50%; {QUEUED} -> warning lws/surge-not-queued at maxSurge
{R} maxSurge = 2; {QUEUED} -> ok
{SUB} subGroupSize = 3 -> ok
{SUB} subGroupSize = 4 -> ok
{SUB} subGroupSize = 5 -> {BAD} subGroupSize
{SUB} subGroupSize = 0 -> {BAD} subGroupSize
{SUB} subGroupSize = 2; {T} size = 1 -> {BAD} subGroupSize
{SUB} = {{subGroupSize: 3, subGroupPolicyType: LeaderExcluded}} -> {BAD} subGroupSize
{SUB} = {{}} -> {BAD} subGroupPolicy
{EXCLUSIVE} -> {BAD} leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology
{EXCLUSIVE}; {SUB} subGroupSize = 3 -> ok
"""


@pytest.mark.parametrize(("changes", "expected"), table(RULES))
def test_rules(changes, expected):
    assert said(changed(LWS, changes)) == expected


def test_each_replica_is_a_gang_whose_leader_is_one_of_its_size():
    led = changed(LWS, f"{T} leaderTemplate = {POD}")
    assert sets(LWS) == {"": (9, 9)}
    assert sets(led) == {"leader": (1, 1), "worker": (8, 8)}
    assert sets(changed(led, f"{T} size = 1"))["worker"] == (0, 0)
    assert [pod.replicas for pod in state_of(led).pods] == [(4, 4), (32, 32)]


@pytest.mark.parametrize(("changes", "surge"), [("", 0), (f"{R} maxSurge = 2", 0), (f"{R} maxUnavailable = 0", 1)])
def test_a_rollout_needs_room_only_if_no_group_may_stop(changes, surge):
    assert state_of(changed(LWS, changes)).workloads[0].surge == surge


def test_36_pods_of_64_gpus_in_a_queue_that_does_not_exist(project):
    gpus = f"{T} workerTemplate spec containers 0 resources limits nvidia.com/gpu"
    folder = project.copy_case("prod")
    project.write(folder / "serve.yaml", yaml.safe_dump(changed(LWS, f"{QUEUED}; {gpus} = 64")))
    project.write(folder / "kgen.yaml", (folder / "kgen.yaml").read_text() + "\nmanifests: [serve.yaml]\n")
    found = {each["code"]: each for each in project.findings("prod") if each["file"].endswith("serve.yaml")}
    assert found["queue/not-in-namespace"]["severity"] == "error"
    assert "queue-name" in found["queue/not-in-namespace"]["path"]
    assert "asks for 64 GPUs" in found["placement/fits-no-platform"]["message"]


def test_any_shape():
    assert_any_shape_is_read(changed(LWS, f"{QUEUED}; {SUB} subGroupSize = 3; {R} maxSurge = 5%; {R} partition = 1"))


def test_the_fields_are_the_crds():
    assert_shape_is_the_crds(SPEC, "lws-0.9", "LeaderWorkerSet")
