"""katib-config, and the architectures of the images in it."""

from textwrap import indent

import pytest
import yaml

from kgen.engine.check.images import uses
from tests.katib.experiments import IMAGE, body, build, faults, pod, short
from tests.support import shared

PATCH = "patches/katib/katib-config.yaml"
UPSTREAM = "ghcr.io/kubeflow/katib"
PORT = "registry.example.com/katib/suggestion-hyperopt:1"
INSTALLED = f"""\
apiVersion: config.kubeflow.org/v1beta1
kind: KatibConfig
init:
  certGenerator: {{enable: true}}  # no cert-manager here
runtime:
  metricsCollectors:
    - kind: StdOut
      image: {UPSTREAM}/file-metrics-collector:v0.19.0
  suggestions:
    # The usual one.
    - algorithmName: random
      image: {UPSTREAM}/suggestion-hyperopt:v0.19.0
      imagePullPolicy: "Always"
    - algorithmName: grid
      image: {UPSTREAM}/suggestion-optuna:v0.19.0
"""
IN_MAP = f"""\
# Saved from the cluster.
apiVersion: v1
kind: ConfigMap
metadata: {{name: katib-config, namespace: kubeflow}}
data:
  other: kept
  katib-config.yaml: |
{indent(INSTALLED, "    ")}"""
LACKS = "katib/image-lacks-architecture"
X86, POWER = {"arch": "amd64"}, {"arch": "ppc64le"}
TAINTED = POWER | {"taints": ["power:NoSchedule"]}


def katib(project, images=(), content=INSTALLED):
    project.write("environments/demo/katib-config.yaml", content.encode())
    return {"katib": {"config": "katib-config.yaml", "images": dict(images)}}


@pytest.mark.parametrize("content", [INSTALLED, IN_MAP], ids=["bare", "ConfigMap"])
def test_only_the_image_changes(project, content):
    merged = build(project, None, cluster=katib(project, {"random": PORT}, content)).files()[PATCH]
    assert merged.endswith(content.replace(f"{UPSTREAM}/suggestion-hyperopt:v0.19.0", PORT))


def test_upstreams_own_file_keeps_every_other_line(project):
    content = shared.path("upstream/katib-0.19/config/katib-config.yaml").read_text()
    merged = build(project, None, cluster=katib(project, {"TensorFlowEvent": IMAGE}, content)).files()[PATCH]
    assert merged.endswith(content.replace(f"{UPSTREAM}/tfevent-metrics-collector:v0.19.0", IMAGE))


def test_a_missing_entry_is_added_to_the_list_that_it_belongs_in(project):
    names = ("File", "medianstop", "mine")
    done = build(project, short(algorithm="mine"), cluster=katib(project, dict.fromkeys(names, IMAGE)))
    runtime = yaml.safe_load(done.files()[PATCH])["runtime"]
    assert faults(done.findings) == []
    assert runtime["metricsCollectors"][1:] == [{"kind": "File", "image": IMAGE}]
    assert runtime["earlyStoppings"] == [{"algorithmName": "medianstop", "image": IMAGE}]
    assert runtime["suggestions"][2:] == [{"algorithmName": "mine", "image": IMAGE}]


def test_a_repeated_entry_changes_too_as_the_last_wins(project):
    content = f"{INSTALLED}    - {{algorithmName: random, image: old}}\n"
    assert build(project, None, cluster=katib(project, {"random": PORT}, content)).files()[PATCH].count(PORT) == 2


def test_an_anchor_does_not_carry_the_change_to_another_entry(project):
    content = INSTALLED.replace("- algorithmName: random", "- &first\n      algorithmName: random")
    content += "    - {<<: *first, algorithmName: tpe}\n"
    merged = build(project, None, cluster=katib(project, {"random": PORT}, content)).files()[PATCH]
    images = {each["algorithmName"]: each["image"] for each in yaml.safe_load(merged)["runtime"]["suggestions"]}
    assert (images["random"], images["tpe"]) == (PORT, f"{UPSTREAM}/suggestion-hyperopt:v0.19.0")


def test_without_images_there_is_no_patch(project):
    assert PATCH not in build(project, short(), cluster=katib(project)).files()


def test_the_environment_uses_the_images_that_it_sets_or_needs(project):
    scene = build(project, short(), cluster=katib(project, {"tpe": PORT})).state
    needed = {f"{UPSTREAM}/{name}:v0.19.0" for name in ("suggestion-hyperopt", "file-metrics-collector")}
    assert {use.image for use in uses(scene)} == {IMAGE, PORT, *needed}


def test_pinning_reaches_the_trial_its_name_and_the_configuration(project):
    def pinned(digit):
        references = (IMAGE, PORT, f"{UPSTREAM}/file-metrics-collector:v0.19.0")
        images = {each: {"digest": f"sha256:{digit * 64}", "architectures": ["amd64"]} for each in references}
        project.write("environments/demo/kgen.lock", yaml.safe_dump({"lockVersion": 1, "images": images}))
        top = {"cluster": katib(project, {"random": PORT}), "pin": {"images": True}}
        return body(project, short(), **top), build(project, short(), **top).files()[PATCH]

    experiment, configuration = pinned("a")
    assert pod(experiment)["containers"][0]["image"] == f"{IMAGE}@sha256:{'a' * 64}"
    assert [line.split("/")[-1].split(":")[0] for line in configuration.splitlines() if "@sha256:" in line] == [
        "file-metrics-collector",
        "suggestion-hyperopt",
    ]
    assert pinned("b")[0]["metadata"]["name"] != experiment["metadata"]["name"]


def test_an_algorithm_that_is_not_installed_is_an_error(project):
    findings = build(project, short(algorithm="tpe"), cluster=katib(project)).findings
    assert faults(findings) == [("error", "katib/not-installed")]


def test_settings_are_those_of_the_installed_service(project):
    experiment = short(algorithm={"name": "tpe", "settings": {"n_startup_trials": 5}})
    assert (
        faults(build(project, experiment, cluster=katib(project, {"tpe": "a.io/suggestion-optuna:1"})).findings) == []
    )
    assert not build(project, experiment, cluster=katib(project, {"tpe": PORT})).ok


def test_upstreams_collector_is_refused_on_ppc64le_until_it_is_ported(project):
    top = {"platforms": {"x86": X86, "power": TAINTED}, "images": {"ported": {"ref": "a.io/c:1", "arch": "ppc64le"}}}
    on_power = short({"platform": "power"})
    assert faults(build(project, on_power, cluster=katib(project), **top).findings) == [("error", LACKS)]
    assert faults(build(project, on_power, **top).findings) == [("warning", LACKS)]  # what is installed is not known
    assert faults(build(project, on_power | {"collector": "Push"}, cluster=katib(project), **top).findings) == []
    assert faults(build(project, short({"platform": "x86"}), cluster=katib(project), **top).findings) == []
    assert faults(build(project, on_power, cluster=katib(project, {"StdOut": "ported"}), **top).findings) == []


def test_the_algorithm_may_land_on_any_platform_without_taints(project):
    def found(installed=(), **top):
        top = {"platforms": {"x86": X86, "power": POWER}} | top
        return faults(build(project, short({"platform": "x86"}), cluster=katib(project, installed), **top).findings)

    selector = {"scheduler.alpha.kubernetes.io/node-selector": "kubernetes.io/arch=amd64"}
    labels = {"katib.kubeflow.org/metrics-collector-injection": "enabled"}
    assert found() == [("warning", LACKS)]
    assert found(platforms={"x86": X86, "power": TAINTED}) == []
    assert found(namespaces={"ml": {"labels": labels, "annotations": selector}}) == []
    assert found({"random": "port"}, images={"port": {"ref": PORT, "arch": ["amd64", "ppc64le"]}}) == []
    assert found({"random": "port"}, images={"port": {"ref": PORT, "arch": ["ppc64le"]}}) == [("warning", LACKS)]


def test_an_image_of_unknown_architectures_is_not_checked(project):
    findings = build(project, short(), cluster=katib(project, {"random": PORT}), platforms={"x86": X86}).findings
    assert ("note", "cluster.katib.images.random") in [(each.severity, each.location.path) for each in findings]


def test_the_same_image_in_a_comment_or_another_entry_stays(project):
    old = f"{UPSTREAM}/suggestion-hyperopt:v0.19.0"
    content = f"# was {old}\n{INSTALLED}    -   {{algorithmName: tpe,   image: '{old}'}}\n"
    merged = build(project, None, cluster=katib(project, {"tpe": PORT}, content)).files()[PATCH]
    assert merged.endswith(content.replace(f"'{old}'", f"'{PORT}'"))
