import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgen.core import references

DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("written", "full"),
    [
        ("python", "docker.io/library/python:latest"),
        ("python:3.11", "docker.io/library/python:3.11"),
        ("index.docker.io/python:3.11", "docker.io/library/python:3.11"),
        ("kserve/agent:v1", "docker.io/kserve/agent:v1"),
        ("localhost/x", "localhost/x:latest"),
        ("localhost:5000", "docker.io/library/localhost:5000"),
        ("[::1]:5000/a/b__c--d:T_1", "[::1]:5000/a/b__c--d:T_1"),
        (f"ghcr.io/a/b@{DIGEST}", f"ghcr.io/a/b@{DIGEST}"),
        (f"a:1@{DIGEST}", f"docker.io/library/a:1@{DIGEST}"),
    ],
)
def test_defaults_are_filled_in(written, full):
    assert str(references.parse(written)) == full


@pytest.mark.parametrize(
    "written",
    [
        "a/B:1",
        "https://a.io/b",
        "a:",
        "a:-x",
        "a:1 ",
        "a:1\n",
        "a@sha256:abc",
        "a//b",
        "a.io/../b",
        "u:p@a.io/b",
        "a/" * 200,
    ],
)
def test_an_invalid_reference_is_an_error_that_stops_lock(demo, written):
    demo.service(written)
    assert [(f["code"], f["path"]) for f in demo.findings("image/invalid")] == [
        ("image/invalid-reference", "inferenceServices.s.predictor.image")
    ]
    assert "image/invalid-reference" in demo.lock(status=1).stderr


@given(st.text("aB1./:_-@[", max_size=12))
def test_the_full_spelling_reads_back_the_same(written):
    if reference := references.maybe(written):
        assert references.parse(str(reference)) == reference
