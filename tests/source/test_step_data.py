import pytest

from kgen.source.overlay import lay
from kgen.source.parser import parse
from kgen.source.scalars import keep_text, typed


def params(*files):
    return lay([{"pipelines": {"p": {"params": each}}} for each in files])["pipelines"]["p"]["params"]


def step(*files):
    return lay([{"pipelines": {"p": each}} for each in files])["pipelines"]["p"]["steps"]["s"]


def constant(value):
    return {"inputs": {"x": {"value": value}}}


@pytest.mark.parametrize(
    ("files", "laid"),
    [
        ([{"a": None, "b": {"c": None}}], {"a": None, "b": {"c": None}}),
        ([{"a": "1"}, {"b": None}], {"a": "1", "b": None}),
        ([{"a": None}, {"a": None}], {"a": None}),
        ([{"a": "1", "b": {"c": "", "d": "2"}}, {"a": None, "b": {"c": None}}], {"b": {"d": "2"}}),
        ([{"a": "1"}, {"a": None}, {"a": None}], {}),
        ([{"a": "1"}, {"a": None}, {"a": {"b": None}}], {"a": {"b": None}}),
    ],
)
def test_null_in_a_param_is_none_unless_it_removes_a_value(files, laid):
    assert params(*files) == laid


@pytest.mark.parametrize("value", [None, {"a": None, "b": {"c": None}}, [None]])
def test_null_in_a_constant_is_none(value):
    assert step({"steps": {"s": constant(value)}}) == constant(value)
    assert step({"defaults": constant(value), "steps": {"s": {}}}) == constant(value)


def test_null_in_a_constant_removes_what_a_base_or_defaults_give():
    given, own = constant({"a": "1", "b": "2"}), {"steps": {"s": constant({"a": None, "c": None})}}
    assert step({"steps": {"s": given}}, own) == step({"defaults": given} | own) == constant({"b": "2", "c": None})


def test_a_whole_constant_of_null_replaces_an_inherited_one():
    assert step({"steps": {"s": constant("1")}}, {"steps": {"s": constant(None)}}) == constant(None)


def test_null_still_removes_an_input():
    assert step({"defaults": constant("1"), "steps": {"s": {"inputs": {"x": None}}}}) == {"inputs": {}}


def test_unquoted_whole_number_keys_are_numbers_on_request():
    [document], _ = parse("{0: a, -1: [{2: b}], '3': c, 007: d, -0: e, 1.5: f, v1: g}", "kgen.yaml", keep_text)
    assert typed(document.data, keys=True) == {
        0: "a",
        -1: [{2: "b"}],
        "3": "c",
        "007": "d",
        "-0": "e",
        "1.5": "f",
        "v1": "g",
    }
    assert {type(key) for key in typed(document.data)} == {str}
