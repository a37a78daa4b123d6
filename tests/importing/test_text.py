"""The layout of the kgen.yaml that import writes."""

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kgen.engine.importing.text import as_text
from kgen.source.parser import parse
from kgen.source.scalars import keep_text, typed

AWKWARD = ["on", "null", "1e3", "0644", "1:30", "2025-01-01", "a: b", "a #b", "- a", "<<", "=", "a\n b\n", "a\n\nb"]
TEXTS = st.text(st.characters(codec="utf-8"), max_size=8) | st.text("a1 :-#'\"\\\n,") | st.sampled_from(AWKWARD)
SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e30, 1e30) | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3))


def written(value):
    return as_text({"apiVersion": "kgen/v1", "queues": {"a": {"key": value}}}, "schema.json")


@settings(max_examples=300)
@given(VALUES)
@example({"k" * 2000: [[{"a": "b\nc"}, "d\n"]]})
@example(["long " * 100 + "\t"])
def test_any_value_is_read_back_by_kgen_and_by_yaml_1_1(value):
    [document], problems = parse(written(value), "kgen.yaml", keep_text)
    assert problems == []
    assert repr(typed(document.data["queues"]["a"]["key"])) == repr(value)
    assert repr(yaml.safe_load(written(value))["queues"]["a"]["key"]) == repr(value)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (["x", "y", "no"], '[x, y, "no"]'),
        ([{"name": "a", "b": 1}, {"name": "c"}], "[{name: a, b: 1}, {name: c}]"),
        (['{"age": 1}'], """['{"age": 1}']"""),
        ("set -e\nrun\n", "|\n      set -e\n      run"),
    ],
)
def test_values_are_spelt_as_a_person_would(value, text):
    assert written(value).endswith(f"    key: {text}\n")
