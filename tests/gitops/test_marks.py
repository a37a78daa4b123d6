"""What each object, and each tool's own objects, are given so that a sync settles and loses nothing."""

import json

import pytest
import yaml

from tests.support.building import build, errors, rendered

WAVE, OPTIONS, COMPARE = (f"argocd.argoproj.io/{key}" for key in ("sync-wave", "sync-options", "compare-options"))
FLUX = "kustomize.toolkit.fluxcd.io/prune"
KEPT = {OPTIONS: "Prune=false,Delete=false", COMPARE: "IgnoreExtraneous", FLUX: "disabled"}
ARGOCD = "gitops: {repo: 'https://git.example.com/ml.git'}"


def manifest(api_version, kind, annotations=None, **fields):
    metadata = {"name": "x", "namespace": "ml", "annotations": annotations or {}}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def marks(project, *objects, text=""):
    project.write("environments/demo/all.yaml", yaml.safe_dump_all(objects))
    found = rendered(project, f"manifests: [all.yaml]\n{text}")
    return [found[f"{obj['kind']}/x"]["metadata"].get("annotations", {}) for obj in objects]


def controllers(project, text, name="demo"):
    files = build(project, text, name).files()
    return {
        body["metadata"]["name"]: body for path in files if "gitops/" in path and (body := yaml.safe_load(files[path]))
    }


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [
        ("v1", "Namespace"),
        ("v1", "PersistentVolumeClaim"),
        ("v1", "PersistentVolume"),
        ("snapshot.storage.k8s.io/v1", "VolumeSnapshot"),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
        ("pipelines.kubeflow.org/v2beta1", "Pipeline"),
        ("pipelines.kubeflow.org/v2beta1", "PipelineVersion"),
        ("kubeflow.org/v1beta1", "Experiment"),
    ],
)
def test_what_holds_data_is_never_pruned(project, api_version, kind):
    assert KEPT.items() <= marks(project, manifest(api_version, kind))[0].items()


@pytest.mark.parametrize(
    ("tool", "own", "expected"),
    [
        ("argocd", {OPTIONS: "Prune=true"}, {OPTIONS: "Prune=true,PruneLast=true"}),
        ("argocd", {OPTIONS: "Prune=confirm"}, {OPTIONS: "Prune=confirm,PruneLast=true"}),
        (
            "argocd",
            {OPTIONS: "Delete=confirm, Validate=false", COMPARE: "Other"},
            {OPTIONS: "Delete=confirm,Validate=false,Prune=false", COMPARE: "Other,IgnoreExtraneous"},
        ),
        ("flux", {FLUX: "enabled"}, {FLUX: "enabled"}),
        ("flux", {OPTIONS: "Prune=true"}, {OPTIONS: "Prune=true", FLUX: "disabled"}),
    ],
)
def test_a_users_own_prune_annotation_wins(project, tool, own, expected):
    [found] = marks(project, manifest("v1", "PersistentVolumeClaim", own), text=f"gitops: {{tool: {tool}, repo: r}}")
    assert {key: value for key, value in found.items() if key != WAVE} == expected


def test_what_a_user_keeps_does_not_leave_the_application_out_of_sync(project):
    [found] = marks(project, manifest("v1", "ConfigMap", {OPTIONS: "Prune=false"}), text=ARGOCD)
    assert found == {WAVE: "3", OPTIONS: "Prune=false", COMPARE: "IgnoreExtraneous"}


@pytest.mark.parametrize(("own", "wave"), [({}, "7"), ({WAVE: "12"}, "12")])
def test_what_waits_for_a_workload_comes_with_it(project, own, wave):
    followers = [
        manifest("autoscaling/v2", "HorizontalPodAutoscaler"),
        manifest("keda.sh/v1alpha1", "ScaledObject"),
        manifest("policy/v1", "PodDisruptionBudget"),
        manifest("networking.k8s.io/v1", "Ingress"),
        manifest("gateway.networking.k8s.io/v1", "HTTPRoute"),
        manifest("v1", "Service"),
    ]
    needed = [manifest("v1", "ConfigMap"), manifest("serving.kserve.io/v1alpha1", "ServingRuntime")]
    found = marks(project, manifest("apps/v1", "Deployment", own), *followers, *needed)
    assert [each[WAVE] for each in found] == [wave] * 7 + ["3"] * 2


def test_the_waves_are_in_order(project):
    project.copy_case("prod")
    project.run("render")
    waves = {obj["kind"]: int(obj["metadata"]["annotations"][WAVE]) for obj in project.manifests("prod")}
    order = [waves[k] for k in ("Namespace", "Job", "ClusterQueue", "Pipeline", "PipelineVersion", "InferenceService")]
    assert order == sorted(set(order))


def test_with_pruning_off_nothing_is_pruned_or_waits_for_it(project):
    text = "queues: {q: {}}\ngitops: {tool: flux, prune: false}"
    assert not any(each["spec"]["prune"] for each in controllers(project, text).values())
    assert (
        OPTIONS
        not in rendered(project, text.replace("tool: flux", "repo: r"))["ClusterQueue/q"]["metadata"]["annotations"]
    )


@pytest.mark.parametrize(
    ("keys", "own", "secret"),
    [("age", "", "sops-age"), ("pgp", "", "sops-gpg"), ("kms", "", None), ("age", ", sopsSecret: ours", "ours")],
)
def test_flux_decrypts_what_sops_encrypted(project, cluster, monkeypatch, keys, own, secret):
    data = {"token": "ENC[AES256_GCM,data:x,type:str]"}
    encrypted = manifest("v1", "Secret", stringData=data, sops={keys: [{"enc": "x"}], "mac": "ENC[x]"})
    project.write("environments/demo/secret.yaml", json.dumps(encrypted))
    found = controllers(project, f"manifests: [secret.yaml]\ngitops: {{tool: flux{own}}}")
    decryption = {"provider": "sops"} | ({"secretRef": {"name": secret}} if secret else {})
    assert {n: x["spec"]["decryption"] for n, x in found.items() if "decryption" in x["spec"]} == {
        "demo-manifests": decryption
    }

    cluster.namespace("ml", "flux-system")
    cluster.apply(found["demo-manifests"])
    labels = {"app.kubernetes.io/managed-by": "kgen", "kgen/environment": "demo"}
    decrypted = manifest("v1", "Secret", stringData={"token": "plain"})
    cluster.apply(decrypted | {"metadata": decrypted["metadata"] | {"labels": labels}}, manager="kustomize-controller")
    monkeypatch.setenv("KUBECONFIG", str(cluster.reader_kubeconfig))
    done = project.run("diff")
    assert done.exit_code == 0 and "not compared: the values that SOPS encrypted" in done.stdout


@pytest.mark.parametrize(
    ("folder", "git", "path"),
    [
        ("env/dev", ".git", "env/dev"),
        ("env/dev", None, "env/dev"),
        ("platform/ml/environments/dev", ".git", "platform/ml/environments/dev"),
        ("clusters/east", ".git", "clusters/east"),
        ("repository", "repository/.git", "."),
    ],
)
def test_the_path_in_git_is_where_the_folder_is(project, folder, git, path):
    project.write(f"{folder}/kgen.yaml", f"apiVersion: kgen/v1\n{ARGOCD}")
    if git:
        (project.root / git).mkdir()
    assert project.run("render", folder).exit_code == 0
    application = yaml.safe_load((project.root / folder / "rendered/gitops/application.yaml").read_text())
    assert application["spec"]["source"]["path"] == f"{path}/rendered/cluster".removeprefix("./")


@pytest.mark.parametrize(
    ("path", "wrong"), [("environments/prod", True), ("./environments/demo/", False), ("deploy", False)]
)
def test_a_path_may_not_name_another_environment(project, path, wrong):
    project.env("", "prod")
    found = errors(project, f"gitops: {{repo: r, path: {path}}}")
    assert [each.location.path for each in found if "another environment" in each.message] == ["gitops.path"] * wrong
    assert len(found) == wrong
