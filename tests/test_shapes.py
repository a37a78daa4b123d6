"""The walker that rules share."""

import pytest

from kgen.core.objects import Object
from kgen.engine.shapes import ANY_KEY, ONE_OF, REQUIRED, Limited, choices, misfits

SHAPE = {
    "name": Limited(str, 1, 3, lambda name: None if name.islower() else ("upper case", "lower it")),
    "size": int,
    "mode": choices("B", "A"),
    "tags": Limited([str], least=1),
    "labels": {ANY_KEY: str},
    REQUIRED: ("name",),
    ONE_OF: ("size", "mode"),
}


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"size": 2.0, "mode": None, "tags": ["a"], "labels": {"!": "b"}}, []),
        ({"name": None}, [("the field name is missing", "add name")]),
        ({"name": "LONG"}, [("name has 4 characters", "use 1 to 3")]),
        ({"name": "A"}, [("upper case", "lower it")]),
        ({"size": True}, [("size takes a whole number, not true", "write a whole number")]),
        ({"mode": ["A"]}, [('mode cannot be ["A"]', "use B or A")]),
        ({"tags": []}, [("tags has 0 items", "use at least 1")]),
        ({"tags": [1]}, [("tags takes text, not 1", "put it in quotes")]),
        ({"sise": 1}, [("there is no field sise here", "did you mean size?")]),
        ({"!": 1}, [("there is no field ! here", "move it, or remove it")]),
        (
            {"size": 1, "mode": "A"},
            [("its operator takes only one of size and mode", "keep one; in a patch, null removes the other")],
        ),
    ],
)
def test_each_misfit_is_worded(fields, said):
    obj = Object({"name": "a"} | fields, {(): ()})
    problems = [misfit.error("code", obj.at) for misfit in misfits(obj.body, SHAPE)]
    assert [(problem.message, problem.help) for problem in problems] == said
