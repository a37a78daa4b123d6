"""Metrics that Katib's collector would miss, and what its volume collides with."""

import re

import pytest
import yaml

from tests.katib.experiments import LR, body, build, changed, checked, faults, short

NEVER, TAKEN = ("error", "katib/metric-never-matches"), ("error", "katib/metrics-folder-taken")
DEFAULT_FILTER = r"([\w|-]+)\s*=\s*([+-]?\d*(\.\d+)?([Ee][+-]?\d+)?)"


def found(project, *args, **keys):
    return faults(build(project, short(*args, **keys)).findings)


def collected(filters, line):
    """As Katib's file collector reads a line."""
    matches = (match for each in filters for match in re.finditer(each, line, re.ASCII))
    return {match[1].strip(): match[2] for match in matches}


@pytest.mark.parametrize(
    "name",
    ["acc", "Validation-accuracy", "a|b", "val/acc", "mAP@0.5", "top 1", "précision", "f1(macro)", "it's", "a.b"],
)
def test_a_name_is_refused_just_when_the_default_filter_misses_it_and_the_help_mends_it(project, name):
    objective = {"maximize": name, "record": ["loss"]}
    errors = [each for each in build(project, short(objective=objective)).findings if each.severity == "error"]
    line = f"epoch 3: {name}=0.5 loss=1e-3 other/{name}=7"
    assert bool(errors) == (name not in collected([DEFAULT_FILTER], line))
    for error in errors:
        assert (error.code, error.location.path) == (NEVER[1], "experiments.tune.objective.maximize")
        keys = yaml.safe_load(error.help.partition("or add ")[2])
        spec = body(project, short(objective=objective, **keys))["spec"]
        filters = spec["metricsCollectorSpec"]["source"]["filter"]["metricsFormat"]
        assert collected(filters, line) == {name: "0.5", "loss": "1e-3"}


@pytest.mark.parametrize(
    ("name", "collector", "expected"),
    [
        ("val/acc", "File", [NEVER]),
        ("val/acc", {"kind": "StdOut", "filters": [DEFAULT_FILTER]}, [NEVER]),
        ("val/acc", {"kind": "StdOut", "filters": [r"(?:x|y) (loss|acc): (\d+)"]}, [NEVER]),
        ("val/acc", {"kind": "StdOut", "filters": [DEFAULT_FILTER, r"[(]([\w/]+)[)] (\d+)"]}, []),
        ("val/acc", {"kind": "StdOut", "filters": [r"(val/(?:acc|loss) )= (\d+)"]}, []),
        ("val/acc", {"kind": "StdOut", "filters": [r"([\pL/]+)=(\d+)"]}, []),
        ("a" * 60 + "/b", {"kind": "StdOut", "filters": [r"((?:\w+)+)=(\d+)", r"([\w/]+)=(\d+)"]}, []),
        ("val/acc", {"kind": "File", "format": "JSON"}, []),
        ("val/acc", "TensorFlowEvent", []),
        ("a;b", "TensorFlowEvent", [NEVER]),
        ("a;b", "Push", []),
    ],
)
def test_each_collector_has_its_own_names(project, name, collector, expected):
    assert found(project, objective={"minimize": name}, collector=collector) == expected
    assert found(project, objective={"minimize": "loss", "record": [name]}, collector=collector).count(NEVER) >= len(
        expected
    )


@pytest.mark.parametrize(
    ("collector", "mount", "expected"),
    [
        ({"kind": "File", "path": "/data/m.log"}, "/data", [TAKEN]),
        ({"kind": "File", "path": "/data//m.log"}, "/data/", [TAKEN]),
        ({"kind": "File", "path": "/data/m.log"}, "/data/m.log", [TAKEN]),
        ({"kind": "TensorFlowEvent", "path": "/data/"}, "/data", [TAKEN]),
        ("StdOut", "/var/log/katib", [TAKEN]),
        ("TensorFlowEvent", "/var/log/katib/tfevent", [TAKEN]),
        ({"kind": "File", "path": "/data/katib/m.log"}, "/data", []),
        ({"kind": "File", "path": "/data/m.log"}, "/data/set", []),
        ({"kind": "File", "path": "/data/m.log"}, "/database", []),
        ("Push", "/var/log/katib", []),
    ],
)
def test_the_collectors_folder_takes_no_other_volume(project, collector, mount, expected):
    assert found(project, {"volumes": {"data": {"pvc": "data", "mountPath": mount}}}, collector=collector) == expected


def test_the_collectors_volume_has_a_name_too(project):
    assert found(project, {"volumes": {"metrics-volume": {"pvc": "data", "mountPath": "/data"}}}) == [TAKEN]


@pytest.mark.parametrize(
    ("command", "severity"),
    [
        (["/app/train"], "error"),
        (["python3", "-u", "/app/src/train.py"], "error"),
        (["bash", "-c", "cd /app && exec python train.py $0"], "error"),
        (["sh", "-c", "fetch --to /app; /app/train $0"], "warning"),
        (["python", "train.py"], "warning"),
        (["python", "-m", "train"], None),
        (["python", "/application/train.py", "--out", "/app/model"], None),
        (["train", "/app/m.log"], None),
        (["python", "/app/code/train.py"], None),
    ],
)
def test_the_collectors_folder_hides_no_program(project, command, severity):
    trial = {"command": [*command, LR], "volumes": {"code": {"configMap": "code", "mountPath": "/app/code"}}}
    expected = [(severity, TAKEN[1])] if severity else []
    assert found(project, trial, collector={"kind": "File", "path": "/app/m.log"}) == expected


def test_a_plain_experiment_gets_the_same_rules():
    collector = {"collector": {"kind": "File"}, "source": {"fileSystemPath": {"path": "/opt/x/m.log", "kind": "File"}}}
    changes = {
        "spec.metricsCollectorSpec": collector,
        "spec.objective.objectiveMetricName": "val/acc",
        "C.workingDir": "/opt/x",
        "C.command": ["./train", LR],
    }
    assert faults(checked(changed(changes))) == [NEVER, TAKEN]


@pytest.mark.parametrize(
    ("space", "warns"),
    [
        ({"min": 0, "max": 1}, True),
        ({"min": -1, "max": 1}, True),
        ({"min": 0, "max": 1.0}, False),
        ({"min": 0, "max": 1, "step": 0.1}, False),
        ({"min": 0, "max": 1, "type": "int"}, False),
        ({"min": 0, "max": 4}, False),
    ],
)
def test_a_range_up_to_one_in_whole_numbers_gets_a_warning(project, space, warns):
    assert found(project, search={"lr": space}) == [("warning", "katib/range-has-no-fractions")] * warns


def test_saying_that_whole_numbers_are_meant_keeps_the_search(project):
    spaces = {"min": 0, "max": 1}, {"min": 0, "max": 1, "type": "int"}
    assert len({body(project, short(search={"lr": space}))["metadata"]["name"] for space in spaces}) == 1
