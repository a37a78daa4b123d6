"""Every workload kind, on an API server with its real CRD."""

import json

import pytest
import yaml

from tests.rules.checking import changed
from tests.support import ROOT
from tests.support.control_plane import ControlPlane, Refused
from tests.support.syncs import sync

CASES = ROOT / "tests/cases/kinds"
RELEASES = (
    *("kueue-0.19", "appwrapper-1.2", "jobset-0.12", "kserve-llmisvc-0.20", "kuberay-1.6", "lws-0.9"),
    *("mpi-operator-0.8", "trainer-2.2", "training-operator-1.9"),
)
ENVIRONMENT = """
apiVersion: kgen/v1
namespaces: {ml: {}}
platforms: {gpu: {labels: {pool: gpu}}}
queues:
  q: {namespaces: [ml], quota: {gpu: {cpu: 999, memory: 999Gi, gpu: 999}}}
  other: {namespaces: [ml], quota: {gpu: {cpu: 999, memory: 999Gi, gpu: 999}}}
manifests: [kinds.yaml]
"""


class Kinds:
    """An environment with one object of each kind."""

    def __init__(self, demo):
        self.demo = demo
        bodies = (yaml.safe_load(file.read_text()) for file in sorted(CASES.glob("*.yaml")))
        self.bodies = {body["kind"]: body for body in bodies}
        demo.file.write_text(ENVIRONMENT)
        self.edit(PyTorchJob="spec pytorchReplicaSpecs Master replicas = 1")

    def edit(self, **edits):
        for kind, edit in edits.items():
            self.bodies[kind] = changed(self.bodies[kind], edit) if isinstance(edit, str) else edit
        text = yaml.safe_dump_all(filter(None, self.bodies.values()))
        self.demo.project.write("environments/demo/kinds.yaml", text)

    def totals(self):
        found = self.demo.diff("--base", "HEAD")["totals"]
        return {t["measure"]: (int(t["from"]["gpu"]), int(t["to"]["gpu"])) for t in found if t["name"] == "q"}


@pytest.fixture(scope="module")
def control_plane():
    with ControlPlane(RELEASES) as cluster:
        yield cluster


@pytest.fixture
def kinds(demo):
    return Kinds(demo)


@pytest.fixture
def live(kinds, control_plane, monkeypatch):
    control_plane.reset()
    monkeypatch.setenv("KUBECONFIG", str(control_plane.reader_kubeconfig))
    kinds.demo.cluster = control_plane
    return kinds.demo


@pytest.mark.parametrize("style", ["kubectl", "flux"])
def test_each_is_quiet_after_a_sync_whether_or_not_the_account_may_read_crds(kinds, live, monkeypatch, style):
    kinds.edit(RayJob="spec rayClusterSpec workerGroupSpecs 0 minReplicas = 1")
    live.sync(style)
    assert live.changes() == {}
    groups = sorted({body["apiVersion"].rpartition("/")[0] for body in live.objects()})
    role = [{"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list"]}]
    monkeypatch.setenv("KUBECONFIG", str(live.cluster.account("no-crds", role)))
    kinds.edit(RayJob="spec rayClusterSpec workerGroupSpecs 0 minReplicas = ~")  # the default is 0
    assert live.changes() == {
        "update RayJob/rayjob": {"spec.rayClusterSpec.workerGroupSpecs[0].minReplicas": (1, None)}
    }


def test_a_replacement_is_what_the_server_refuses(kinds, live):
    kinds.edit(
        JobSet="spec network = {subdomain: a}",
        PyTorchJob="spec runPolicy schedulingPolicy queue = a",
        RayCluster="spec managedBy = ray.io/kuberay-operator",
    )
    live.sync()
    edits = {
        "JobSet": "spec network subdomain = b",
        "PyTorchJob": "spec runPolicy schedulingPolicy queue = b",
        "RayCluster": "spec managedBy = kueue.x-k8s.io/multikueue",
        "RayJob": "spec entrypoint = other",
        "TrainJob": "spec trainer numNodes = 2",
        "Job": "spec template spec containers 0 image = example.invalid/x:2",
        "CronJob": "spec jobTemplate spec template spec containers 0 image = example.invalid/x:2",
        "StatefulSet": "spec serviceName = other",
        "LeaderWorkerSet": "spec replicas = 3",
    }
    kinds.edit(**edits)
    said, done = {each["kind"]: each["action"] for each in live.diff()["changes"]}, {}
    for body in (body for body in live.objects() if body["kind"] in edits):
        try:
            sync(live.cluster, [body], "flux")
            done[body["kind"]] = "update"
        except Refused:
            done[body["kind"]] = "replace"
    assert said == done and list(done.values()).count("replace") == 6


def test_totals_and_restarts_come_from_each_kinds_pods(kinds, demo):
    demo.commit()
    gone = 8 * kinds.bodies["Deployment"]["spec"]["replicas"]
    kinds.edit(LeaderWorkerSet="spec replicas = 3", TrainJob="spec trainer numNodes = 5", Deployment=None)
    totals = kinds.totals()
    assert {measure: totals[measure][1] - totals[measure][0] for measure in ("services", "jobs")} == {
        "services": 3 * 8 - gone,
        "jobs": 2 * 8,
    }
    assert demo.impact("LeaderWorkerSet", "--base", "HEAD") == ""
    assert "its pods stop" in demo.impact("Deployment", "--base", "HEAD")
    kinds.edit(
        LeaderWorkerSet="spec leaderWorkerTemplate workerTemplate spec containers 0 image = example.invalid/x:2; "
        "spec rolloutStrategy rollingUpdateConfiguration = {maxUnavailable: 0, maxSurge: 1}"
    )
    assert "worker of the LeaderWorkerSet leaderworkerset will restart" in demo.impact(
        "LeaderWorkerSet", "--base", "HEAD"
    )
    assert kinds.totals()["extra during rollout"] == (0, 3 * 8)


def test_a_changed_runtime_changes_the_totals_of_the_jobs_that_use_it(kinds, demo):
    pod = {"spec": {"containers": [{"name": "node", "image": "example.invalid/x:1"}]}}
    job = {
        "metadata": {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}},
        "spec": {"template": pod},
    }
    runtime = {
        "apiVersion": "trainer.kubeflow.org/v1alpha1",
        "kind": "ClusterTrainingRuntime",
        "metadata": {"name": "own"},
        "spec": {
            "mlPolicy": {"numNodes": 1},
            "template": {"spec": {"replicatedJobs": [{"name": "node", "template": job}]}},
        },
    }
    del kinds.bodies["TrainJob"]["spec"]["trainer"]["numNodes"]
    kinds.edit(ClusterTrainingRuntime=runtime, TrainJob="spec runtimeRef name = own")
    demo.commit()
    kinds.edit(ClusterTrainingRuntime="spec mlPolicy numNodes = 4")
    [(before, after)] = kinds.totals().values()
    assert after - before == 3 * 8


def test_kueue_keeps_every_running_kind_in_its_queue(kinds, demo):
    demo.commit()
    kinds.edit(**dict.fromkeys(kinds.bodies, "metadata labels kueue.x-k8s.io/queue-name = other"))
    changes = demo.diff("--base", "HEAD")["changes"]
    free = {each["kind"] for each in changes if "Kueue refuses this change to" not in json.dumps(each["impact"])}
    assert len(changes) == len(kinds.bodies) and free == {"CronJob"}


def test_kueue_keeps_the_shape_of_a_multi_node_llms_group(kinds, demo):
    worker = json.dumps(kinds.bodies["LLMInferenceService"]["spec"]["template"])
    kinds.edit(LLMInferenceService=f"spec worker = {worker}; spec parallelism = {{data: 16, dataLocal: 8}}")
    demo.commit()
    kinds.edit(LLMInferenceService="spec worker containers 0 image = example.invalid/x:2")
    assert "will restart" in demo.impact("LLMInferenceService", "--base", "HEAD")
    kinds.edit(LLMInferenceService="spec parallelism data = 24")
    assert "the number of pods of the LeaderWorkerSet" in demo.impact("LLMInferenceService", "--base", "HEAD")
