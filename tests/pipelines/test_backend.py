"""Rendered pipelines under the rules of KFP's backend."""

import subprocess

import pytest

from tests.pipelines import backend


@pytest.fixture
def run(pipelines, tmp_path):
    return lambda *args: backend.run(pipelines.render(*args)[0], tmp_path / "run")


def test_files_pass_between_python_and_container_steps_of_any_name(run):
    source = """
        from pathlib import Path
        def make():
            Path("made").mkdir()
            Path("a $$.csv").write_text("rows")
            return Path("a $$.csv"), Path("made")
        def show(table, empty, copy, folder):
            print(table.name, table.read_text(), list(empty.iterdir()), copy.read_text(), (folder / "a").read_text())
    """
    words = ["{{inputs.table.path}}", "{{outputs.copy.path}}", "{{outputs.folder.path}}"]
    script = """cat "$1" > "$2"; mkdir "$3"; printf %s "$(echo a)" '$$ $(HOME)' > "$3/a" """
    steps = {
        "load_data": {"python": "steps.py:make", "outputs": ["table", "empty"]},
        "_2nd": {"command": ["sh", "-c", script, "sh", *words], "outputs": ["copy", "folder"]},
        "résumé": {"python": "steps.py:show"},
    }
    assert run({"steps": steps}, source) == "a $$.csv rows [] rows a$$ $(HOME)\n"


def test_values_arrive_as_plain_python_gives_them(run):
    source = """
        from typing import NamedTuple, Optional
        class Result(NamedTuple):
            name: str
            score: float
        def fit(): return Result(score=0.5, name="n")
        def show(score, name, layers, share: Optional[float]): print(score, name, layers, share)
    """
    steps = """
        params: {layers: [{z: 1, a: 2.0}], share: 1}
        steps:
          fit: {python: "steps.py:fit", outputs: [score, name]}
          show: {python: "steps.py:show"}
    """
    assert run(steps, source) == "0.5 n [{'z': 1, 'a': 2.0}] 1.0\n"


def test_wrapped_functions_stay_wrapped_and_bytes_become_text(run):
    source = """
        import functools
        @functools.lru_cache
        def cached(): return 1
        def plain(): return 1
        class Doubled:
            def __init__(self, inner): functools.update_wrapper(self, inner)
            def __call__(self): return 2 * self.__wrapped__()
        def make(): return cached, Doubled(plain), functools.wraps(plain)(lambda: 3), b"text"
        def show(a, b, c): print(a(), b(), c())
    """
    steps = """
        steps:
          make: {python: "steps.py:make", outputs: [a, b, c, raw]}
          show: {python: "steps.py:show"}
          echo: {command: [echo, "{{inputs.raw}}"], after: [show]}
    """
    assert run(steps, source) == "1 2 3\ntext\n"


@pytest.mark.parametrize("value", ["dict(a=1, b=2)", "set('ab')", "str('ab')"])
def test_what_is_no_sequence_is_not_spread_over_outputs(run, value):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run("steps: {f: {python: 'steps.py:f', outputs: [a, b]}}", f"def f(): return {value}")
    assert "the outputs are a, b, but f returned 1 value" in failure.value.stderr


def test_the_task_gives_what_a_components_command_names(run, pipelines, project):
    component = """
        inputs: [{name: a, type: Integer, default: "10"}, {name: b, type: String, optional: true}]
        implementation: {container: {image: "busybox:1.37", command: [echo, {inputValue: a}, {inputValue: b}]}}
    """
    project.write("environments/demo/echo.yaml", component)
    assert run("steps: {echo: {component: echo.yaml, inputs: {b: {value: x}}}}") == "10 x\n"
    [finding] = pipelines.findings("steps: {echo: {component: echo.yaml}}")
    assert finding["code"] == "pipeline/unbound-argument"
