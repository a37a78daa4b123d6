"""The typed graph: what is read is what was written, and each field of a step leads to that step's own line."""

import random
from copy import deepcopy

import pytest

from kgen.build import Build
from kgen.core.objects import Object, dig
from kgen.engine.diff.compare import differences, written_path
from kgen.engine.diff.normal import normal_value
from kgen.source.discovery import find
from kgen.systems.kfp import ir
from kgen.systems.kfp.graph import FromRun, Output, Param
from kgen.systems.kfp.ir import links, writer
from kgen.systems.kfp.ir.reader import read
from kgen.systems.kfp.outline import outline, outline_at
from tests.diff.conftest import Demo

TOP = (
    "platforms: {gpu: {labels: {pool: gpu}, taints: [{key: gpu, effect: NoSchedule}]}}\npriorities: {high: {value: 9}}"
)
SOURCE = "def load(n): return n, n\ndef train(x, rate): return x"
COMPONENT = (
    "inputs: [{name: x}]\nimplementation: {container: {image: a/b:1, command: [b, {inputPath: x}], env: {C: d}}}"
)
PIPELINE = """
description: first
keepPods: 1h
params:
  n: 1
defaults:
  image: python:3.11
steps:
  load:
    python: steps.py:load
    outputs: [x, y]
  train:
    python: steps.py:train
    packages: [numpy]
    inputs:
      x: load.x
      rate: {value: 0.5}
    outputs: [model]
    platform: gpu
    priority: high
    retries: 2
    timeout: 5m
    sharedMemory: 1Gi
    storageClass: fast
    resources:
      cpu: 2
      gpu: 1
      disk: 9Gi
    limits:
      cpu: 3
    env:
      ONE: a
      TWO: b
    secrets:
      TOKEN: {name: s, key: k}
    volumes:
      data: {pvc: data, mountPath: /data}
  say:
    image: busybox:1.37
    command: [echo]
    args: [hello]
    after: [load]
    timeout: 1m
    cache: false
  old:
    component: old.yaml
"""


@pytest.fixture
def built(pipelines):
    def build(pipeline=PIPELINE):
        pipelines.write(pipeline, SOURCE, TOP)
        pipelines.project.write("environments/demo/old.yaml", COMPONENT)
        result = Build(*find(["demo"]))
        assert result.ok, result.findings
        return result, result.state.rendered.kept["kfp"]["p"]

    return build


def paths(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [each for key, item in items for each in ((*path, key), *paths(item, (*path, key)))]


def documents(body):
    return dig(body, *ir.SPEC), dig(body, *ir.PLATFORM)


def test_every_field_of_a_step_is_at_that_step_or_its_default(built):
    build, version = built()
    at, steps = outline_at(version), outline(*documents(version.body))["steps"]
    assert list(steps) == ["load", "train", "say", "old"]
    for name, *path in paths(steps):
        inherited = path == ["image"] and name in ("load", "train")
        home = "pipelines.p.defaults.image" if inherited else f"pipelines.p.steps.{name}"
        assert build.locate(at("steps", name, *path)).path.startswith(home), path


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("description: first", "description: second"),
        ("keepPods: 1h", "keepPods: 2h"),
        ("n: 1", "n: 2"),
        ("packages: [numpy]", "packages: [scipy]"),
        ("x: load.x", "x: load.y"),
        ("rate: {value: 0.5}", "rate: {value: 0.7}"),
        ("retries: 2", "retries: 3"),
        ("timeout: 5m", "timeout: 6m"),
        ("sharedMemory: 1Gi", "sharedMemory: 2Gi"),
        ("storageClass: fast", "storageClass: slow"),
        ("cpu: 2", "cpu: 1"),
        ("cpu: 3", "cpu: 4"),
        ("gpu: 1", "gpu: 2"),
        ("disk: 9Gi", "disk: 8Gi"),
        ("TWO: b", "TWO: c"),
        ("TOKEN: {name: s, key: k}", "TOKEN: {name: t, key: l}"),
        ("data: {pvc: data, mountPath: /data}", "data: {pvc: other, mountPath: /data}"),
        ("image: busybox:1.37", "image: busybox:1.36"),
        ("command: [echo]", "command: [printf]"),
        ("args: [hello]", "args: [bye]"),
        ("after: [load]", "after: [train]"),
        ("cache: false", "cache: true"),
        ("cache: false", "priority: high"),
        ("cache: false", "platform: gpu"),
        ("cache: false", "retries: 1"),
        ("cache: false", "env: {ONE: a}"),
        ("cache: false", "resources: {cpu: 1}"),
    ],
)
def test_what_an_edit_changes_is_at_the_edited_line(built, old, new):
    before, (build, version) = built()[1], built(PIPELINE.replace(old, new))
    sides = [normal_value(outline(*documents(each.body))) for each in (before, version)]
    fields = [each for each in differences(("", ""), *sides) if each.after is not None]
    lines = {build.locate(outline_at(version)(*written_path(sides[1], each.keys))).text.strip() for each in fields}
    assert lines == {new}, [each.path for each in fields]


def test_a_patched_field_is_at_the_patch_and_the_rest_stay_at_their_step(built):
    container = "{executors: {exec-say: {container: {args: [bye]}}}}"
    build, version = built(f"{PIPELINE}patch: {{spec: {{pipelineSpec: {{deploymentSpec: {container}}}}}}}")
    args, command = (build.locate(outline_at(version)("steps", "say", key)).path for key in ("args", "command"))
    assert args.startswith("pipelines.p.patch") and command == "pipelines.p.steps.say.command"


def test_the_graph_that_is_read_back_gives_the_same_files_and_pods(built):
    plain, patched = (built(PIPELINE + more)[0] for more in ("", "patch: {metadata: {labels: {a: b}}}"))
    assert plain.state.rendered.files == patched.state.rendered.files
    assert [pod.template for pod in plain.state.pods] == [pod.template for pod in patched.state.pods]


@pytest.fixture(scope="module")
def compiled():
    """What the SDK makes of a loop, a condition, an exit step and a nested pipeline."""
    from google.protobuf.json_format import MessageToDict
    from kfp import dsl

    @dsl.container_component
    def echo(word: str, said: dsl.OutputPath(str)):
        return dsl.ContainerSpec("busybox:1.37", ["echo", word, said])

    @dsl.container_component
    def end(status: dsl.PipelineTaskFinalStatus):
        return dsl.ContainerSpec("busybox:1.37", ["echo", status])

    @dsl.pipeline
    def either(word: str) -> str:
        with dsl.If(word == "a"):
            first = echo(word="a")
        with dsl.Else():
            second = echo(word="b")
        return dsl.OneOf(first.outputs["said"], second.outputs["said"])

    @dsl.pipeline
    def whole(words: list):
        with dsl.ExitHandler(end()), dsl.ParallelFor(words, parallelism=2) as word:
            echo(word=either(word=word).output)

    return MessageToDict(whole.pipeline_spec)


def test_groups_are_read_and_written_whole(compiled):
    graph = read(compiled)
    assert writer.spec(graph) == {key: value for key, value in compiled.items() if key != "sdkVersion"}
    groups = [each for each in ir.components(graph).values() if each.tasks]
    assert {type(each) for group in groups for task in group.tasks.values() for each in task.inputs.values()} >= {
        FromRun,
        Output,
        Param,
    }
    assert max(len(outputs) for group in groups for outputs in group.results.values()) == 2


def test_any_value_anywhere_is_read_checked_and_outlined(built):
    body, chance = built()[1].body, random.Random(0)
    places = [path for path in paths(body) if len(path) > 2 and path[:2] in (ir.SPEC, ir.PLATFORM)]
    for path in chance.sample(places, 150):
        broken = deepcopy(body)
        dig(broken, *path[:-1])[path[-1]] = chance.choice([{"odd": "mark"}, {"odd": ["mark"]}, "mark", ["mark"]])
        list(links.check(Object(broken, {(): ()}), read(*documents(broken))))
        assert outline(*documents(broken)) != outline(*documents(body)), path


@pytest.mark.parametrize("store", ["database", "kubernetes"])
def test_kgen_diff_shows_a_steps_field_at_its_line(project, store):
    demo = Demo(project)
    demo.add(f"""
        cluster: {{kfp: {{store: {store}}}}}
        pipelines:
          p:
            name: other
            steps:
              say:
                image: busybox:1.37
                command: [echo]
                env:
                  ONE: a
                  TWO: b
                timeout: 5m
    """)
    demo.commit()
    demo.replace("TWO: b", "TWO: c")
    demo.replace("timeout: 5m", "timeout: 6m")
    changes = [each["fields"] for each in demo.diff("--base", "HEAD")["changes"] if each["fields"]]
    lines = {"steps.say.env[TWO].value": demo.line_of("TWO"), "steps.say.pod.activeDeadlineSeconds": demo.line_of("6m")}
    assert [{each["path"]: each["line"] for each in fields} for fields in changes] == [lines] * (
        2 if store == "kubernetes" else 1
    )
