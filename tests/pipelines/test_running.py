"""Rendered pipelines under the KFP SDK's local runner, and under the real launcher's rules."""

import json
import random
import subprocess
import sys
from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from kgen.systems.kfp.render.escaping import encode, for_kubernetes, is_inert
from tests.pipelines.backend import expand

AWKWARD = ["{{$}}", "{{$.pipeline_job_name}}", "{{workflow.name}}", "{{", "{", "}}", "$(HOME)", "$$", "$", "`id`", "'"]
AWKWARD += ['"', "\\", "\n", "python3", "/kfp-workspace", "%41", "%", "é", " ", "; exit 1", '{"Concat": ', "import kfp"]
AWKWARD += ["$(", ")", "$(date)", "$(mine)"]


def test_reused_names_and_docstrings_train_a_model(pipelines, project):
    """Kale found a cycle here, crashed on the docstrings, and did not run with python -m."""
    folder = project.copy_case("prod")
    subprocess.run([sys.executable, "-m", "kgen", "render", "env/prod"], check=True, capture_output=True)
    file = folder / "rendered/kfp/binary-classification/pipeline.yaml"
    tasks = pipelines.strict(file)[0]["root"]["dag"]["tasks"]
    assert [tasks[step].get("dependentTasks") for step in ("load", "split", "train")] == [None, ["load"], ["split"]]
    assert "trained on 90 rows" in pipelines.run(file)
    assert json.loads(pipelines.output("train", "accuracy").read_text()) > 0.7


def test_any_value_passes(pipelines):
    source = """
        import dataclasses, pathlib, tempfile
        import numpy as np

        @dataclasses.dataclass
        class Point:
            x: int
            def double(self): return 2 * self.x

        def make():
            folder = pathlib.Path(tempfile.mkdtemp(dir="."))
            (folder / "a").write_text("in a folder")
            return Point(2), np.eye(2), (1, {2: b"b"}), "a\\r\\n", folder, lambda: 7, None

        async def relay(point, /):
            assert point.double() == 4
            return point

        def p(point, array, mixed, text, folder, call, nothing, n, rate, nested, *, big, kept=5):
            assert point == Point(2) and array.trace() == 2 and mixed == (1, {2: b"b"}) and text == "a\\r\\n"
            print((folder / "a").read_text(), call(), nothing, n, rate, sorted(nested.items()), big, kept)
    """
    steps = """
        params: {n: 1, rate: 1.0, nested: {a: [1, 2.0], b: 3.0}}
        steps:
          make: {python: "steps.py:make", outputs: [point, array, mixed, text, folder, call, nothing]}
          relay: {python: "steps.py:relay", outputs: [point]}
          p: {python: "steps.py:p", inputs: {big: {value: [9007199254740993, null]}}}
    """
    pipelines.render(steps, source, image="example.com/science:1")
    printed = pipelines.run(n=4, rate=2.0)
    assert "in a folder 7 None 4 2.0 [('a', [1, 2.0]), ('b', 3.0)] [9007199254740993, None] 5" in printed


def test_python_container_and_component_steps_pass_data(pipelines, project):
    # The local runner runs a container's command only if it has the executor's name in it, and unlike the real
    # launcher it makes no folder for the outputs.
    script = 'mkdir -p "${3%/*}"; cat "$1" > "$3"; printf " %s" "$2" >> "$3"; printf 3 > "$4"'
    script += " # kfp.dsl.executor_main"
    project.write(
        "environments/demo/add.yaml",
        """
        inputs: [{name: Count, type: Integer}, {name: n, type: Integer}, {name: more, type: Integer, default: "10"}]
        outputs: [{name: total, type: Integer}]
        implementation:
          container:
            image: python:3.11
            command: [sh, -c, 'mkdir -p "${4%/*}"; echo $(($1 + $2 + $3)) > "$4" # kfp.dsl.executor_main', sh]
            args: [{inputValue: Count}, {inputValue: n}, {inputValue: more}, {outputPath: total}]
        """,
    )
    words = ["{{inputs.text.path}}", "{{inputs.n}}", "{{outputs.joined.path}}", "{{outputs.count.int}}"]
    steps = {
        "make": {"python": "steps.py:make", "outputs": ["text", "n"]},
        "join": {"command": ["sh", "-c", script, "sh", *words], "outputs": ["joined", "count"]},
        "add": {"component": "add.yaml"},
        "show": {"python": "steps.py:show"},
    }
    pipelines.render({"steps": steps}, "def make(): return 'hello', 2\ndef show(total): print('total', repr(total))")
    assert "total 15" in pipelines.run()
    assert pipelines.output("join", "joined").read_text() == "hello 2"


def test_a_component_of_the_sdk_takes_a_python_steps_values(pipelines, project):
    project.write(
        "made.py",
        """
        from kfp import compiler, dsl

        @dsl.component(base_image="python:3.12", install_kfp_package=False)
        def repeat(data: dsl.Input[dsl.Dataset], times: int, out: dsl.Output[dsl.Dataset]):
            open(out.path, "w").write(open(data.path).read() * times)

        compiler.Compiler().compile(repeat, "environments/demo/repeat.yaml")
        """,
    )
    steps = """
        steps:
          make: {python: "steps.py:make", outputs: [data, times]}
          repeat: {component: repeat.yaml}
          show: {python: "steps.py:show"}
    """
    source = "def make(): return 'ab', 2\ndef show(out): print('got', out.read_text())"
    pipelines.write(steps, source)
    subprocess.run([sys.executable, "made.py"], check=True, capture_output=True)
    spec, _ = pipelines.render(steps, source)
    assert spec["deploymentSpec"]["executors"]["exec-repeat"]["container"]["image"] == "python:3.12"
    assert "got abab" in pipelines.run()


def test_an_object_is_of_the_classes_that_the_next_step_knows(pipelines, project):
    source = """
        import enum
        class Mode(enum.Enum):
            TRAIN = 1
        class Base: pass
        class Net(Base):
            mode = Mode.TRAIN
            def __init__(self): self.given = Mode.TRAIN
            def trains(self): return self.given is Mode.TRAIN
        def make(): return Net()
        def use(net):
            print("here", isinstance(net, Base), net.trains(), net.mode is Mode.TRAIN)
            return net
    """
    project.write("environments/demo/other.py", "def show(net): print('there', net.trains())")
    steps = """
        steps:
          make: {python: "steps.py:make", outputs: [net]}
          use: {python: "steps.py:use", outputs: [net], cache: true, env: {A: b}}
          show: {python: "other.py:show"}
    """
    pipelines.render(steps, source)
    printed = pipelines.run()
    assert "here True True True" in printed
    assert "there True" in printed


def test_a_shells_substitution_runs_locally_too(pipelines):
    pipelines.render("steps: {f: {command: [sh, -c, 'echo got $(echo a) $((1+2)) # kfp.dsl.executor_main']}}")
    assert "got a 3" in pipelines.run()


@given(st.lists(st.sampled_from(AWKWARD)).map("".join))
def test_escapes_give_the_text_back(text):
    assert unquote(encode(text)) == text
    assert is_inert(encode(text))
    assert "python3" not in encode(text)
    assert expand(expand(for_kubernetes(text, ["mine"]))) == text


def test_text_stays_text_under_the_local_runner(pipelines):
    choose = random.Random(1)
    texts = [*AWKWARD, *("".join(choose.choices(AWKWARD, k=6)) for _ in range(20))]
    params = {f"p{index}": text for index, text in enumerate(texts)}
    step = {
        "python": "steps.py:f",
        "outputs": ["seen"],
        "args": texts,
        "env": {"A": "".join(texts)},
        "inputs": {name: name for name in params} | {"constant": {"value": texts}},
    }
    source = f"import os, sys\ndef f(**given): return [given, {texts!r}, sys.argv[1:], os.environ['A']]"
    spec, _ = pipelines.render({"params": params, "steps": {"f": step}}, source)
    assert expand(json.dumps(spec)) == json.dumps(spec)
    pipelines.run()
    seen = json.loads(pipelines.output("f", "seen").read_text())
    assert seen == [params | {"constant": texts}, texts, texts, "".join(texts)]


def test_text_stays_text_in_a_containers_shell(pipelines):
    texts = [text for text in AWKWARD if not text.startswith(("{{$", "{{w", '{"'))]
    step = {"command": ["sh", "-c", 'printf "%s|" "$@"', "sh"], "args": texts, "env": {"mine": "x"}}
    spec, _ = pipelines.render({"steps": {"f": step}})
    container = spec["deploymentSpec"]["executors"]["exec-f"]["container"]
    words = json.loads(expand(json.dumps(container["command"] + container["args"])))
    printed = subprocess.check_output(list(map(expand, words)), text=True)
    assert printed == "|".join(texts) + "|"


def test_outputs_go_to_the_launchers_paths_and_keep_their_uris(pipelines, tmp_path):
    spec, _ = pipelines.render("steps: {f: {python: 'steps.py:f', outputs: [x]}}", "def f(): return [1]")
    container = spec["deploymentSpec"]["executors"]["exec-f"]["container"]
    outputs = {"artifacts": {"x": {"artifacts": [{"uri": "minio://b/x"}]}}, "outputFile": str(tmp_path / "o/out.json")}
    filled = {"{{$}}": json.dumps({"outputs": outputs}), "{{$.outputs.artifacts['x'].path}}": str(tmp_path / "b/x")}
    subprocess.run([filled.get(word, word) for word in container["command"] + container["args"]], check=True)
    assert (tmp_path / "b/x").read_text() == "[1]"
    assert json.loads((tmp_path / "o/out.json").read_text())["artifacts"]["x"]["artifacts"][0]["uri"] == "minio://b/x"
