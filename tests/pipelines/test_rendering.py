"""Binding, Kubernetes settings, components and versions."""

import pytest

STORE = "namespace: default\ncluster: {kfp: {store: kubernetes}}"
SOURCE = "def a(): return 1\ndef b(x): return x\ndef c(x, y=0): pass"


def test_arguments_bind_to_the_latest_earlier_output_and_before_reorders(pipelines):
    steps = """
        params: {x: 1, y: 2}
        steps:
          a: {python: "steps.py:a", outputs: [x]}
          c: {python: "steps.py:c"}
          b: {python: "steps.py:b", outputs: [x], before: c}
          d: {python: "steps.py:c", inputs: {x: a.x}, after: [c]}
    """
    tasks = pipelines.render(steps, SOURCE)[0]["root"]["dag"]["tasks"]
    waits = {name: task.get("dependentTasks") for name, task in tasks.items()}
    assert waits == {"a": None, "b": ["a"], "c": ["b"], "d": ["a", "c"]}
    assert tasks["c"]["inputs"]["parameters"] == {"y": {"componentInputParameter": "y"}}


def test_every_finding_comes_at_once(pipelines):
    steps = """
        steps:
          lone: {python: "steps.py:c", inputs: {z: nothing}, after: [nobody]}
          a: {python: "steps.py:a", outputs: [x, w], after: [b]}
          b: {python: "steps.py:b"}
          gone: {python: "steps.py:gone"}
    """
    found = {each["code"].removeprefix("pipeline/"): each["message"] for each in pipelines.findings(steps, SOURCE)}
    assert found.pop("cycle") == "these steps form a cycle: a runs after b, which takes x from a"
    assert found.keys() == {"unbound-argument", "unknown-argument", "unknown-step", "wrong-outputs", "unknown-function"}


def test_kubernetes_settings_and_components(pipelines):
    from kfp.components import load_component_from_file

    steps = """
        params: {x: 1}
        steps:
          b:
            python: steps.py:b
            outputs: [y]
            platform: [one, two]
            resources: {cpu: 0.5, memory: 1Gi, gpu: 1}
            limits: {cpu: 2}
            retries: 2
            timeout: 5m
            sharedMemory: 1Gi
            secrets: {TOKEN: {name: hf, key: token}}
            volumes: {a: {mountPath: /a, pvc: data, subPath: x}, b: {mountPath: /b, configMap: settings}}
    """
    top = "platforms: {one: {labels: {pool: a}, taints: ['a=b:NoSchedule']}, two: {labels: {pool: b}}}"
    spec, kubernetes = pipelines.render(steps, SOURCE, top)
    resources = spec["deploymentSpec"]["executors"]["exec-b"]["container"]["resources"]
    assert (resources["resourceCpuRequest"], resources["resourceCpuLimit"]) == ("500m", "2")
    assert resources["accelerator"] == {"resourceType": "nvidia.com/gpu", "resourceCount": "1"}
    assert spec["root"]["dag"]["tasks"]["b"]["retryPolicy"] == {
        "maxRetryCount": 2,
        "backoffMaxDuration": "31536000s",  # left out, KFP gives Argo 0, which then retries nothing
    }
    config = kubernetes["deploymentSpec"]["executors"]["exec-b"]
    assert [term["matchExpressions"][0]["values"] for term in config["nodeAffinity"]] == [["a"], ["b"]]
    assert config["activeDeadlineSeconds"] == 300
    assert config.keys() >= {"tolerations", "secretAsEnv", "pvcMount", "configMapAsVolume", "emptyDirMounts"}
    file = pipelines.folder / "components/b.yaml"
    pipelines.strict(file)
    component = load_component_from_file(str(file)).component_spec
    assert (list(component.inputs), list(component.outputs)) == (["x"], ["y"])
    assert component.implementation.container.image == "python:3.11"


@pytest.mark.parametrize(
    "keys",
    [
        "resources: {gpu: 1, hugepages-2Mi: 2Mi}",
        "limits: {disk: 1Gi}",
        "volumes: {a: {mountPath: /a, pvc: a}, b: {mountPath: /b, secret: a}}",
        "volumes: {a: {mountPath: /a, pvc: a.b}}",
        "volumes: {a: {mountPath: /minio, pvc: a}}",
        "volumes: {a: {mountPath: /a, pvc: s3-scratch}}",
        "sharedMemory: 1Gi, volumes: {a: {mountPath: /a, pvc: devshm}}",
        "env: {KFP_POD_NAME: a}",
        "volumes: {a: {mountPath: /a, pvc: a, readOnly: true}}",
        "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a}]}}",
    ],
)
def test_what_kfp_cannot_carry_is_an_error(pipelines, keys):
    found = pipelines.findings(f"steps: {{f: {{python: 'steps.py:f', {keys}}}}}")
    assert [each["code"] for each in found] == ["pipeline/kfp-cannot-carry"]


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ("args: [--epochs, '3']", "unclear-step"),
        ("component: c.yaml", "bad-component"),
        ("command: ['{{outputs.a.path}}'], outputs: [a]", "bad-placeholder"),
        ("python: 'steps.py:a', outputs: [executor-logs]", "bad-name"),
    ],
)
def test_what_the_launcher_cannot_run_is_an_error(pipelines, project, step, code):
    project.write("environments/demo/c.yaml", "implementation: {container: {image: 'a:1', args: [--epochs]}}")
    assert [each["code"] for each in pipelines.findings(f"steps: {{f: {{{step}}}}}", SOURCE)] == [f"pipeline/{code}"]


def test_a_variable_whose_value_the_step_sets_itself_gets_the_pods_rules(pipelines):
    [finding] = pipelines.findings("steps: {f: {python: 'steps.py:f', env: {'A=B': '$$'}}}")
    assert (finding["code"], finding["path"]) == ("kubernetes/invalid-env", "pipelines.p.steps.f.env.A=B")


def test_a_step_cannot_have_the_name_of_anothers_driver(pipelines):
    [finding] = pipelines.findings("steps: {car: {python: 'steps.py:f'}, car_driver: {python: 'steps.py:f'}}")
    assert (finding["code"], finding["path"]) == ("pipeline/bad-name", "pipelines.p.steps.car_driver")


def test_a_component_of_the_sdk_is_no_function(pipelines):
    source = "from kfp import dsl\n@dsl.component(base_image='a')\ndef f(): pass"
    [finding] = pipelines.findings("steps: {f: {python: 'steps.py:f'}}", source)
    assert (finding["code"], finding["path"]) == ("pipeline/unknown-function", "pipelines.p.steps.f.python")


@pytest.mark.parametrize("runs", ["python: 'steps.py:f'", "command: [env]"])
def test_variables_and_mounts_are_part_of_the_cache_key(pipelines, runs):
    settings = [
        "env: {A: a}",
        "env: {A: b}",
        "secrets: {A: {name: a, key: b}}",
        "volumes: {a: {mountPath: /a, pvc: a}}",
    ]
    steps = ", ".join(f"s{index}: {{{runs}, cache: true, {each}}}" for index, each in enumerate(settings))
    tasks = pipelines.render(f"steps: {{{steps}}}")[0]["root"]["dag"]["tasks"]
    assert len({str(task.get("inputs")) for task in tasks.values()}) == len(settings)


def test_a_versions_name_follows_its_content(pipelines, project):
    def version(more="", source=SOURCE):
        pipelines.render(f"steps: {{a: {{python: 'steps.py:a'}}}}\n{more}", source, STORE)
        [name] = [key for key in project.objects() if key.startswith("PipelineVersion/")]
        return name

    first = version()
    assert version(source=f"# A comment\n{SOURCE}\ndef other(): pass") == first
    assert version("patch: {spec: {tags: {a: b}}}") == first
    assert version("patch: {spec: {description: new}}") != first
    assert version(source=SOURCE.replace("1", "2")) != first


def test_a_large_step_gets_a_warning_then_an_error(pipelines):
    for text, severity in (("a" * 100_000, "warning"), ("a" * 125_000, "error"), ("<" * 25_000, "error")):
        [finding] = pipelines.findings("steps: {f: {python: 'steps.py:f'}}", f"def f(): return '{text}'")
        assert (finding["code"], finding["severity"]) == ("pipeline/source-too-large", severity)


def test_the_api_server_accepts_the_objects(pipelines, project, cluster):
    spec, _ = pipelines.render("keepPods: 1h\nsteps: {a: {python: 'steps.py:a', outputs: [x]}}", SOURCE, STORE)
    stored = {obj["kind"]: obj for obj in cluster.apply_all(project.manifests())}
    assert stored["PipelineVersion"]["spec"]["pipelineName"] == stored["Pipeline"]["metadata"]["name"]
    assert stored["PipelineVersion"]["spec"]["pipelineSpec"] == spec
