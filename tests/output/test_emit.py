"""A string stays a string for every reader."""

import json
import random
import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from kgen.output.emit import emit
from tests.support import programs

AWKWARD = [
    *[
        "y",
        "n",
        "Y",
        "yes",
        "NO",
        "on",
        "Off",
        "true",
        "null",
        "~",
        "1.10",
        "012",
        "089",
        "0o14",
        "0x1f",
        "1e3",
        "1e-5",
        "1234e56",
        "1_000",
        "1:30",
        ".inf",
        ".nan",
        "2024-01-01",
        "=",
        "<<",
    ],
    *[
        "",
        " ",
        "a ",
        " a",
        "a: b",
        "a:",
        "a #b",
        "- a",
        "*a",
        "&a",
        "!a",
        "%a",
        "@a",
        "{a}",
        "[a]",
        "'",
        '"',
        "\\",
        "---",
    ],
    *[
        "a\nb",
        "a\n",
        "a\n\n",
        "\na",
        " a\nb",
        "a \nb",
        "a\n b\n",
        "a\n\tb",
        "a\r\nb",
        "a\n---\n# b\n...\n",
        "\t",
        "\x00\x1b",
    ],
    *["\x85", "\u2028", "\ufeff", "\u00e9\U0001f600", "k" * 2000],
]
PIECES = [*AWKWARD[:-1], "a", "b c", "/", ":", "\n", ","]
TEXT = st.text() | st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=300)
@given(JSON, st.text())
def test_yaml_1_1_and_1_2_read_back_what_was_written(value, comment):
    text = emit([{"value": value}], comment)
    expected = json.dumps({"value": value})
    assert json.dumps(yaml.load(text, yaml.CSafeLoader)) == expected
    assert json.dumps(YAML(typ="safe", pure=True).load(text)) == expected


def sample(left_out):
    rng, awkward = random.Random(1), [text for text in AWKWARD if text not in left_out]
    pieces = [text for text in PIECES if text not in left_out]
    texts = awkward + ["".join(rng.choices(pieces, k=3)) for _ in range(1000)]
    spec = {
        "values": texts,
        "keys": dict.fromkeys(awkward, 1),
        "nested": [[{"a": text}] for text in texts],
    }
    return {
        "apiVersion": "example.com/v1",
        "kind": "Sample",
        "metadata": {"name": "s"},
        "spec": spec | {"n": [1e-05, 1.5]},
    }


@pytest.mark.parametrize("through_kustomize", [False, True])
def test_kubectl_reads_back_what_was_written(project, through_kustomize):
    # However they are spelt, kustomize itself drops the key <<, folds U+0085, and fails on a very long key.
    body = sample(["<<", "\x85", AWKWARD[-1]] if through_kustomize else [])
    text = project.write("sample.yaml", emit([body]).encode()).read_bytes()
    if through_kustomize:
        project.write("kustomization.yaml", "resources: [sample.yaml]")
        text = subprocess.run([programs.find("kustomize"), "build"], capture_output=True, check=True).stdout
    command = [programs.find("kubectl"), "patch", "--local", "--type=merge", "--patch={}", "-f", "-", "-o", "json"]
    assert json.loads(subprocess.run(command, input=text, capture_output=True, check=True).stdout) == body
