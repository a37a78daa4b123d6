import pytest

from tests.support.building import build, errors, rendered

BASE = """
apiVersion: kgen/v1
platforms:
  a: {labels: {pool: a, tier: "1"}}
  b: {labels: {pool: b}}
queues:
  q:
    namespaces: [one, two]
    strategy: StrictFIFO
    quota: {a: {cpu: 1}, b: {cpu: 2}}
"""


def flavors(objects):
    return [flavor["name"] for flavor in objects["ClusterQueue/q"]["spec"]["resourceGroups"][0]["flavors"]]


def test_maps_merge_lists_replace_and_null_removes(project):
    project.write("environments/base.yaml", BASE)
    objects = rendered(
        project,
        """
        extends: ../base.yaml
        platforms: {a: {labels: {tier: null, zone: x}}}
        queues: {q: {namespaces: [three], strategy: null}}
        """,
    )
    assert objects["ResourceFlavor/a"]["spec"]["nodeLabels"] == {"pool": "a", "zone": "x"}
    assert [key for key in objects if key.startswith("LocalQueue")] == ["LocalQueue/three/q"]
    assert "queueingStrategy" not in objects["ClusterQueue/q"]["spec"]


def test_an_empty_section_removes_nothing(project):
    project.write("environments/base.yaml", BASE)
    whole = rendered(project, "extends: ../base.yaml")
    assert rendered(project, "extends: ../base.yaml\nqueues:\nplatforms:\n  a:\ngitops:\nmanifests:") == whole


def test_an_entry_with_nothing_after_it_is_an_entry(project):
    assert list(rendered(project, "namespaces:\n  team-a:")) == ["Namespace/team-a"]


def test_only_a_quota_that_names_every_platform_sets_their_order(project):
    project.write("environments/base.yaml", BASE)
    assert flavors(rendered(project, "extends: ../base.yaml\nqueues: {q: {quota: {b: {cpu: 3}}}}")) == ["a", "b"]
    assert flavors(rendered(project, "extends: ../base.yaml\nqueues: {q: {quota: {b: {}, a: {}}}}")) == ["b", "a"]


def test_later_files_win_and_a_shared_base_does_not_undo_an_earlier_one(project):
    project.write("environments/base.yaml", BASE)
    project.write("environments/x.yaml", "extends: base.yaml\nqueues: {q: {strategy: BestEffortFIFO, cohort: x}}")
    project.write("environments/y.yaml", "extends: base.yaml\nqueues: {q: {cohort: y}}")
    spec = rendered(project, "extends: [../x.yaml, ../y.yaml]")["ClusterQueue/q"]["spec"]
    assert (spec["queueingStrategy"], spec["cohortName"]) == ("BestEffortFIFO", "y")


def test_a_path_is_relative_to_the_file_that_wrote_it(project):
    project.write("common/base.yaml", "apiVersion: kgen/v1\nmanifests: [extra.yaml]")
    project.write("common/extra.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}")
    assert list(rendered(project, "extends: ../../common/base.yaml")) == ["ConfigMap/extra"]


def test_gitops_path_is_not_inherited(project):
    project.env("gitops: {repo: 'https://example.com/r.git', path: clusters/prod}", "prod")
    application = build(project, "extends: ../prod").files()["gitops/application.yaml"]
    assert "path: environments/demo/rendered/cluster" in application


def test_a_finding_points_at_the_file_that_wrote_the_value(project):
    project.write("environments/base.yaml", BASE.replace("StrictFIFO", "FIFO"))
    found = errors(project, "extends: ../base.yaml\nqueues:\n  q: {cohort: Bad}")
    assert [(*finding.location[:4],) for finding in found] == [
        ("environments/base.yaml", 8, 15, "queues.q.strategy"),
        ("environments/demo/kgen.yaml", 4, 15, "queues.q.cohort"),
    ]


def test_a_mistake_in_defaults_is_reported_once_where_it_is(project):
    [finding] = errors(
        project,
        """
        pipelines:
          p:
            defaults: {image: "alpine:3", command: [date], retries: many}
            steps: {a: {}, b: {}}
        """,
    )
    assert finding.location.path == "pipelines.p.defaults.retries"


def test_a_cycle_names_its_files(project):
    project.write("environments/base.yaml", "extends: demo")
    [finding] = errors(project, "extends: ../base.yaml")
    assert "demo/kgen.yaml -> environments/base.yaml -> environments/demo/kgen.yaml" in finding.message


@pytest.mark.parametrize(("base", "own", "name"), [("[m.yaml]", "m.yaml", "own"), ("m.yaml", "", "base")])
def test_a_path_is_relative_to_the_file_whose_value_counts(project, base, own, name):
    project.write("base/kgen.yaml", f"manifests: {base}")
    for folder, owner in (("base", "base"), ("environments/demo", "own")):
        project.write(f"{folder}/m.yaml", f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {owner}}}}}")
    assert list(rendered(project, f"extends: ../../base\nmanifests: {own}")) == [f"ConfigMap/{name}"]


@pytest.mark.parametrize(
    ("base", "own"),
    [
        ("port: {number: 80}", "port: 99999"),
        ("replicas: {min: 1, max: 2}", "replicas: many"),
        ("platform: [a]", "platform: b"),
        ("tolerations: [{key: a, operator: Exists}]", "tolerations: [nothing]"),
    ],
)
def test_a_finding_is_not_put_on_a_value_that_was_replaced(project, base, own):
    service = "inferenceServices: {s: {predictor: {image: 'im:1', %s}}}"
    project.write("environments/base.yaml", "platforms: {a: {}}\n" + service % base)
    found = errors(project, "extends: ../base.yaml\n" + service % own)
    assert {finding.location.file for finding in found} == {"environments/demo/kgen.yaml"}


def test_a_finding_is_not_put_on_a_default_that_the_step_replaces(project):
    [finding] = errors(
        project,
        """
        platforms: {a: {}}
        pipelines:
          p:
            defaults: {image: "im:1", command: [run], platform: [a]}
            steps: {s: {platform: b}}
        """,
    )
    assert finding.location.path == "pipelines.p.steps.s.platform"
