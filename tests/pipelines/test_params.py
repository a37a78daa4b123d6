"""Params and constants arrive as they were typed, or get a finding."""

from textwrap import dedent

import pytest

from tests.pipelines import backend

SHOW = "def show(x=1): print(repr(x))"
FORMS = {
    "param": "params: {x: VALUE}\nsteps: {show: {python: 'steps.py:show'}}",
    "constant": "steps: {show: {python: 'steps.py:show', inputs: {x: {value: VALUE}}}}",
}
COMPONENTS = """
    from typing import Optional
    from kfp import compiler, dsl

    @dsl.component(base_image="python:3.11", install_kfp_package=False)
    def fit(rate: float = 0.1, tag: Optional[str] = None):
        print("fit", rate, tag)

    @dsl.pipeline
    def one({arguments}):
        {task}

    compiler.Compiler().compile({compiled}, "environments/demo/fit.yaml")
"""


@pytest.fixture
def compile_fit(project):
    def compile_it(task="fit()", arguments="", compiled="one"):
        import runpy

        project.env("")
        source = dedent(COMPONENTS).format(task=task, arguments=arguments, compiled=compiled)
        runpy.run_path(str(project.write("fit.py", source)))

    return compile_it


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("null", None),
        ("{depth: null, n: [3, ~]}", {"depth": None, "n": [3, None]}),
        ("{0: cat}", {0: "cat"}),
        ("[{-1: 1.0, '2': {3: a}, 007: b, 1.5: c}]", [{-1: 1.0, "2": {3: "a"}, "007": "b", "1.5": "c"}]),
    ],
)
def test_nulls_and_whole_number_keys_reach_a_function(pipelines, tmp_path, form, written, value):
    spec, _ = pipelines.render(FORMS[form].replace("VALUE", written), SHOW)
    assert backend.run(spec, tmp_path / "run") == f"{value!r}\n"


def test_a_command_gets_whole_number_keys_as_json_does(pipelines, tmp_path):
    spec, _ = pipelines.render("params: {x: {0: cat}}\nsteps: {show: {command: [echo, '{{inputs.x}}']}}")
    assert backend.run(spec, tmp_path / "run") == '{"0": "cat"}\n'


def test_null_is_none_to_a_component_that_can_take_it(pipelines, compile_fit):
    compile_fit(compiled="fit")
    pipelines.render("steps: {fit: {component: fit.yaml, inputs: {tag: {value: null}}}}")
    assert "fit 0.1 None" in pipelines.run()
    compile_fit("fit(tag=tag)", "tag: Optional[str] = None")
    sdks, _ = pipelines.strict(pipelines.project.root / "environments/demo/fit.yaml")
    ours, _ = pipelines.render("params: {tag: null}\nsteps: {fit: {component: fit.yaml}}")
    assert ours["root"]["inputDefinitions"] == sdks["root"]["inputDefinitions"]  # a cluster's driver leaves it out
    assert "fit 0.1 new" in pipelines.run(tag="new")
    [finding] = pipelines.findings("params: {rate: null}\nsteps: {fit: {component: fit.yaml}}")
    assert finding["code"] == "pipeline/value-not-carried"


@pytest.mark.parametrize(
    ("task", "arguments", "dropped", "keys"),
    [
        ("fit(rate=0.5)", "", "value for rate", "inputs: {rate: {value: 0.5}}"),
        ("fit(rate=lr)", "lr: float = 0.5", "value for rate", "inputs: {rate: {value: 0.5}}"),
        ("fit().set_retry(3)", "", "retries", "retries: 3"),
        ("fit().set_cpu_limit('2')", "", "cpu", "resources: {cpu: 2}"),
        ("fit().set_memory_request('2G')", "", "memory", "resources: {memory: 2G}"),
        ("fit().set_accelerator_type('nvidia.com/gpu').set_accelerator_limit(1)", "", "accel", "resources: {gpu: 1}"),
    ],
)
def test_a_one_task_pipeline_is_a_component_once_nothing_is_dropped(
    pipelines, compile_fit, task, arguments, dropped, keys
):
    compile_fit(task, arguments)
    [finding] = pipelines.findings("steps: {fit: {component: fit.yaml}}")
    assert (finding["code"], finding["path"]) == ("pipeline/bad-component", "pipelines.p.steps.fit.component")
    assert f"drop its {dropped}" in finding["message"]
    assert pipelines.findings(f"steps: {{fit: {{component: fit.yaml, {keys}}}}}") == []


@pytest.mark.parametrize("arguments", ["rate: float", "rate: float = 0.1"])
def test_a_one_task_pipeline_that_only_passes_its_inputs_on_is_a_component(pipelines, compile_fit, arguments):
    compile_fit("fit(rate=rate)", arguments)
    assert pipelines.findings("steps: {fit: {component: fit.yaml}}") == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("written", "arrives"),
    [
        ("1.10", "1.1"),
        ("012345", "12345"),
        ("[a, {b: -007}]", "-7"),
        ("2.00", "2.0"),
        ("0.12345678901234567890123", "0.12345678901234568"),
        ("['1.10', 1.0, 10, 0, 0.001, 0.00001, 1e-3, .5, 0x10, 1.2.30, 123456789012345678901234567890, true]", None),
    ],
)
def test_a_number_that_loses_digits_gets_a_warning(pipelines, form, written, arrives):
    found = pipelines.findings(FORMS[form].replace("VALUE", written), SHOW)
    said = [(each["code"], each["severity"], each["message"].rpartition(" ")[2]) for each in found]
    assert said == ([("pipeline/lost-digits", "warning", arrives)] if arrives else [])


@pytest.mark.parametrize(
    ("steps", "is_unused"),
    [
        ("{a: {python: 'steps.py:fit'}}", True),
        ("{a: {python: 'steps.py:make', outputs: [epochs]}, b: {command: [b, '{{inputs.epochs}}']}}", True),
        ("{a: {command: [a, '{{inputs.epochs}}'], inputs: {epochs: {value: 1}}}}", True),
        ("{a: {python: 'steps.py:fit', inputs: {n_epochs: epochs}}}", False),
        ("{a: {command: [a, '{{inputs.epochs}}']}}", False),
        ("{a: {python: 'steps.py:gone'}}", False),
    ],
)
def test_a_param_that_no_step_takes_gets_a_warning(pipelines, steps, is_unused):
    found = pipelines.findings(
        f"params: {{epochs: 2}}\nsteps: {steps}", "def fit(n_epochs=1): pass\ndef make(): return 1"
    )
    unused = [(each["severity"], each["path"]) for each in found if each["code"] == "pipeline/unused-param"]
    assert unused == [("warning", "pipelines.p.params.epochs")] * is_unused


def test_the_warning_names_the_argument_that_was_meant(pipelines):
    [finding] = pipelines.findings("params: {epochs: 2}\nsteps: {a: {python: 'steps.py:f'}}", "def f(n_epochs=1): pass")
    assert "inputs: {n_epochs: epochs}" in finding["help"]
