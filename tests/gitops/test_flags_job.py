"""The Job that sets Knative's flags, before a real API server and scheduler."""

import json

import pytest

from tests.support.building import build
from tests.support.flags import FEATURES, NAMESPACE, install_knative, run_jobs
from tests.support.scheduler import Scheduler, node
from tests.support.syncs import edit, sync

FLAG = "autodetect-http2"
READ = ["get", "list"]


def text(settings="", value="enabled"):
    return f"cluster: {{knative: {{features: {{{FLAG}: {json.dumps(value)}}}, {settings}}}}}\n"


def objects(project, text):
    done = build(project, text)
    assert done.ok, done.findings
    return [obj.body for obj in done.objects]


def job_of(project, text):
    return next(obj for obj in objects(project, text) if obj["kind"] == "Job")


def impacts(project):
    changes = json.loads(project.run("diff", "--format", "json").stdout)["changes"]
    return {change["kind"]: " ".join(change["impact"]) for change in changes}


@pytest.fixture
def knative(cluster, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(cluster.reader_kubeconfig))
    install_knative(cluster)
    return cluster


def test_its_pod_is_restricted_and_takes_any_tainted_node_that_its_image_runs_on(project, cluster):
    template = job_of(project, text() + "platforms: {gpu: {taints: ['gpu:NoExecute']}}")["spec"]["template"]
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}})
    taints = [{"key": "dedicated", "effect": "NoSchedule"}, {"key": "gpu", "effect": "NoExecute"}]
    architectures = ("amd64", "arm64", "ppc64le", "s390x", "riscv64")
    for arch in architectures:
        labels = {"kubernetes.io/arch": arch, "kubernetes.io/os": "linux"}
        cluster.apply(node(arch, {"cpu": 1, "memory": "1Gi"}, labels, taints))

    def pod(arch):
        spec = template["spec"] | {"nodeSelector": template["spec"]["nodeSelector"] | {"kubernetes.io/arch": arch}}
        return cluster.apply(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": arch, "namespace": NAMESPACE}, "spec": spec}
        )

    with Scheduler(cluster) as scheduler:
        assert [scheduler.verdict(pod(arch)) for arch in architectures] == [*architectures[:4], None]


def test_its_account_may_touch_that_config_map_alone(project, knative):
    sync(knative, objects(project, text()), "flux")
    account = f"--as=system:serviceaccount:{NAMESPACE}:kgen-features-demo"
    asked = ("patch configmap/config-features", "patch configmap/config-network", "delete configmap/config-features")
    answers = [knative.kubectl(account, "auth", "can-i", *each.split(), "-n", NAMESPACE, check=False) for each in asked]
    assert [each.stdout.strip() for each in answers] == ["yes", "no", "no"]


def test_a_private_registry(project):
    settings = "job: {image: tools, pullSecret: mirror}"
    pod = job_of(project, text(settings) + "images: {tools: {ref: 'mirror.example.com/kubectl:1'}}")["spec"][
        "template"
    ]["spec"]
    assert {each["image"] for each in pod["containers"] + pod["initContainers"]} == {"mirror.example.com/kubectl:1"}
    assert pod["imagePullSecrets"] == [{"name": "mirror"}] and "affinity" not in pod


def test_a_value_arrives_as_typed(project, knative):
    value = "$(HOME) $$ \"quoted\" 'and' \\ é"
    assert "$" not in json.dumps(job_of(project, text(value=value)))  # which the kubelet would expand
    sync(knative, objects(project, text(value=value)), "flux")
    assert knative.get(FEATURES)["data"][FLAG] == value


@pytest.mark.parametrize(("gitops", "names"), [("", 2), ("gitops: {tool: flux, prune: false}", 3)])
def test_it_runs_again_when_the_flags_change_and_change_back(project, gitops, names):
    """Where earlier Jobs are not pruned, going back needs a new name too."""
    seen = []
    for value in ("enabled", "enabled", "disabled", "enabled"):
        project.env(text(value=value) + gitops)
        assert project.run("render").exit_code == 0
        seen += [obj["metadata"]["name"] for obj in project.manifests() if obj["kind"] == "Job"]
    assert seen[0] == seen[1] and len(set(seen)) == names


def test_diff_sees_a_flag_that_is_off_and_its_command_cures_that(project, knative):
    rendered = objects(project, text())
    sync(knative, rendered, "flux")
    assert impacts(project) == {}
    edit(knative, FEATURES, {"data": {FLAG: "disabled"}})
    assert f"data.{FLAG}: disabled -> enabled" in project.run("diff").stdout
    knative.kubectl(*impacts(project)["ConfigMap"].split("`")[1].split()[1:])
    sync(knative, rendered, "flux")
    assert impacts(project) == {}


def test_diff_says_that_the_sync_waits_for_knative(project, knative):
    knative.delete(FEATURES)
    sync(knative, objects(project, text()), "flux")
    assert "waits until Knative is installed" in impacts(project)["ConfigMap"]
    install_knative(knative)
    assert "has yet to set these" in impacts(project)["ConfigMap"]
    run_jobs(knative)
    assert impacts(project) == {}


def test_an_account_that_may_not_read_jobs_still_compares_the_flags(project, knative, monkeypatch):
    project.env(text())
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": READ}]
    monkeypatch.setenv("KUBECONFIG", str(knative.account("narrow", rules)))
    assert list(impacts(project)) == ["ConfigMap"]


@pytest.mark.parametrize(("theirs", "clash"), [("Enabled", False), ("disabled", True)])
def test_environments_share_a_cluster_unless_they_disagree(project, theirs, clash):
    for name, value in (("a", "enabled"), ("b", theirs)):
        project.env(text(value=value).replace("{knative:", "{context: one, knative:"), name)
    assert ("input/shared-object" in [finding["code"] for finding in project.findings()]) == clash


@pytest.mark.parametrize(("exempt", "held"), [("kube-system", True), (NAMESPACE, False)])
def test_a_kueue_that_would_hold_it(project, exempt, held):
    selector = {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [exempt]}]}
    configuration = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}
    configuration |= {"manageJobsWithoutQueueName": True, "managedJobsNamespaceSelector": selector}
    project.write("environments/demo/kueue.yaml", json.dumps(configuration))
    project.env(text().replace("{knative:", "{kueue: {config: kueue.yaml}, knative:"))
    assert ("knative/job-cannot-run" in [finding["code"] for finding in project.findings()]) == held
