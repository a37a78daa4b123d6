import pytest

from kgen.systems.appwrapper.rules import SPEC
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
from tests.rules.test_lws import LWS
from tests.rules.test_ray import JOB as RAY_JOB

WRAPPER = body_of("""
apiVersion: workload.codeflare.dev/v1beta2
kind: AppWrapper
metadata: {name: w, namespace: ml}
spec:
  components:
    - template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: 3, template: POD}}
""")
C, BAD = "spec components 0", "appwrapper/invalid-spec at"
T, SETTING = f"{C} template", "metadata annotations workload.codeflare.dev.appwrapper"
WRAPPER = changed(WRAPPER, f"{T} spec selector matchLabels a = b; {T} spec template metadata labels a = b")
IGNORED = "warning appwrapper/ignored-setting at workload.codeflare.dev.appwrapper"
SET = "{path: template.spec.template, replicas: 3}"
OTHER = f"{T} apiVersion = example.com/v1"
RULES = f"""
 -> ok
{QUEUED} -> ok
{C} podSets = [{SET}] -> ok
{C} podSets = [{SET}, {SET}] -> {BAD} path
{C} podSets = [path: template.spec.template] -> {BAD} replicas
{C} podSets = [path: spec.template] -> {BAD} path
{C} podSets = [{SET}]; {OTHER} -> ok
{C} podSets = [path: template.spec]; {OTHER} -> {BAD} path
{OTHER} -> {BAD} components
spec components = [] -> {BAD} components
{T} metadata namespace = ml -> ok
{T} metadata namespace = other -> {BAD} namespace
spec components 1 = template: {{apiVersion: workload.codeflare.dev/v1beta2, kind: AppWrapper}} -> {BAD} kind
spec components 1 = template: {{metadata: {{name: a}}}} -> {BAD} template
{T} spec selector matchLabels a = c -> kubernetes/invalid-selector at selector
{T} spec template spec restartPolicy = Never -> kubernetes/invalid-value at restartPolicy
{SETTING}/retryLimit = '0' -> ok
{SETTING}/successTTLDuration = 7d -> {IGNORED}/successTTLDuration
{SETTING}/retrylimit = '0' -> {IGNORED}/retrylimit
"""


def wrapping(*components):
    return changed(WRAPPER, QUEUED) | {"spec": {"components": list(components)}}


@pytest.mark.parametrize(("changes", "expected"), table(RULES))
def test_rules(changes, expected):
    assert said(changed(WRAPPER, changes)) == expected


def test_pod_sets_are_numbered_across_components_up_to_eight():
    one = WRAPPER["spec"]["components"][0]
    assert sets(wrapping(one, one)) == {"w-0": (3, 3), "w-1": (3, 3)}
    assert (said(wrapping(*[one] * 8)), said(wrapping(*[one] * 9))) == ("", f"{BAD} components")


def test_a_wrapped_ray_job_runs_more_than_it_is_charged():
    wrapper = wrapping({"template": changed(RAY_JOB, "spec rayClusterSpec workerGroupSpecs 0 numOfHosts = 4")})
    assert sets(wrapper) == {"w-0": (1, 1), "w-1": (8, 2), "submitter": (1, 0)}
    assert said(wrapper) == ", ".join(
        f"warning appwrapper/charge-differs at {at}" for at in ("replicas", "submitterPodTemplate")
    )
    partly = changed(wrapper, f"{C} podSets = [path: template.spec.rayClusterSpec.headGroupSpec.template]")
    assert f"{BAD} podSets" in said(partly)


def test_a_component_gets_its_own_kinds_rules_at_its_own_line():
    inner = changed(LWS, "metadata namespace = ml; spec leaderWorkerTemplate subGroupPolicy subGroupSize = 5")
    declared = [{"path": "template.spec.leaderWorkerTemplate.workerTemplate", "replicas": 36}]
    assert said(wrapping({"template": inner, "podSets": declared})) == "lws/invalid-spec at subGroupSize"


def test_the_wrappers_queue_is_its_pods():
    (pod,) = state_of(changed(WRAPPER, f"{QUEUED}; {T} metadata labels kueue.x-k8s.io/queue-name = inner")).pods
    assert pod.queue == "q"
    assert pod.at("metadata", "labels", "kueue.x-k8s.io/queue-name").path[0] == "metadata"
    assert pod.at().path == pod.root == ("spec", "components", 0, "template", "spec", "template")


def test_kueue_sees_a_sidecar_as_a_plain_init_container():
    sidecar = "[{name: side, image: 'a:1', restartPolicy: Always, resources: {limits: {cpu: 1}}}]"
    (pod,) = state_of(changed(WRAPPER, f"{T} spec template spec initContainers = {sidecar}")).pods
    assert str(pod.requests["cpu"]) == "3"
    assert pod.charged_spec["initContainers"][0]["restartPolicy"] is None


def test_any_shape():
    bare = f"spec components 1 = template: {{apiVersion: v1, kind: Pod, {POD[1:]}"
    assert_any_shape_is_read(changed(WRAPPER, f"{QUEUED}; {C} podSets = [{SET}]; {SETTING}/retryLimit = '1'; {bare}"))


def test_the_fields_are_the_crds():
    assert_shape_is_the_crds(SPEC, "appwrapper-1.2", "AppWrapper")
