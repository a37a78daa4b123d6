"""Users' text reaches the trial's process as it was typed.

Katib's two rewritings and the kubelet's are redone here. The shell is the real one.
"""

import json
import os
import re
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.katib.experiments import body, job, short

# Prints its arguments and $VALUE, each ended by a NUL.
PRINTER = '#!/bin/sh\nprintf "%s\\0" "$@" "$VALUE"\n'
BITS = [*"'\"\\$`(){}*?;&|<>#~! \t\n=-aé", "$$", "$(HOME)", "${HOME}", "$(touch x)", "\\n", "\\u0041", "{{a}}", "''"]
texts = st.lists(st.sampled_from(BITS), max_size=6).map("".join)
values = st.lists(st.sampled_from([*BITS, "${trialParameters.a}", "$(VALUE)"]), max_size=5).map("".join)


def expanded(text, variables):
    """As the kubelet expands a command or a variable."""
    return re.sub(r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[1] is None else variables.get(m[1], m[0]), text)


def run_trial(experiment, folder):
    """Run the trial that gets each parameter's first value, and return what it printed."""
    spec = experiment["spec"]
    chosen = {each["name"]: each["feasibleSpace"]["list"][0] for each in spec["parameters"]}
    template = json.dumps(job(experiment), ensure_ascii=False)
    for each in reversed(spec["trialTemplate"]["trialParameters"]):
        template = template.replace(f"${{trialParameters.{each['name']}}}", chosen.get(each["reference"], "trial-1"))
    (container,) = json.loads(template)["spec"]["template"]["spec"]["containers"]
    words = [*container.get("command", ["show"]), *container.get("args", [])]
    wrapped = spec["metricsCollectorSpec"]["collector"]["kind"] != "Push"
    if wrapped:
        words = words[2:] if words[:2] == ["sh", "-c"] else words
        words = ["sh", "-c", " ".join([*words, "1>metrics.log 2>&1", "&&", "echo completed > done.pid"])]
    variables = {}
    for each in container.get("env", []):
        variables[each["name"]] = expanded(each.get("value", ""), variables)
    folder.mkdir(exist_ok=True)
    (folder / "show").write_text(PRINTER)
    (folder / "show").chmod(0o755)
    (folder / "done.pid").unlink(missing_ok=True)
    environment = variables | {"PATH": f"{folder}:{os.environ['PATH']}", "HOME": "/home"}
    command = [expanded(word, variables) for word in words]
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, check=True)
    assert (folder / "done.pid").exists() == wrapped
    assert {file.name for file in folder.iterdir()} <= {"show", "metrics.log", "done.pid"}
    return ((folder / "metrics.log").read_bytes() if wrapped else done.stdout).decode()


@pytest.mark.parametrize(("collector", "key"), [("StdOut", "command"), ("StdOut", "args"), ("Push", "command")])
@settings(max_examples=60)
@given(words=st.lists(texts, max_size=3), before=texts, after=texts, a=values, b=values)
@example(words=["", "two words"], before="$", after="", a="plain words", b="${trialParameters.a}")
def test_words_and_values_arrive_as_typed(project, collector, key, words, before, after, a, b):
    written = [*words, f"{before}${{trialParameters.a}}{after}", "${trialParameters.b}"]
    trial = {"command": [], key: ["show"] * (key == "command") + written, "env": {"VALUE": "${trialParameters.b}"}}
    experiment = body(project, short(trial, search={"a": [a], "b": [b]}, collector=collector))
    assert run_trial(experiment, project.root / "pod").split("\0") == [*words, f"{before}{a}{after}", b, b, ""]


@pytest.mark.parametrize("collector", ["StdOut", "Push"])
def test_a_variable_of_the_container_can_be_named_as_in_kubernetes(project, collector):
    command = ["show", "--to=$(VALUE)/${trialSpec.Name}", "$(OTHER)", "${trialParameters.lr}"]
    trial = {"command": command, "env": {"VALUE": "it's; here"}}
    experiment = body(project, short(trial, search={"lr": ["1"]}, collector=collector))
    assert run_trial(experiment, project.root / "pod") == "--to=it's; here/trial-1\0$(OTHER)\x001\0it's; here\0"


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["echo", "a\\nb", "${trialParameters.lr}"], "a\\nb 1\n"),
        (["sh", "-c", "echo one\necho $(echo ${trialParameters.lr}) # comment\n"], "one\n1\n"),
    ],
)
def test_all_output_of_a_builtins_namesake_or_a_script_is_collected(project, command, printed):
    assert run_trial(body(project, short({"command": command}, search={"lr": ["1"]})), project.root / "pod") == printed
