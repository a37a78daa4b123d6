import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgen.core.quantity import Quantity

SPELLINGS = {
    "0.5": "500m",
    ".5": "500m",
    "2000m": "2",
    "1.5Gi": "1536Mi",
    "1024Mi": "1Gi",
    "0.5Ki": "512",
    "0Gi": "0",
    "10000000": "10M",
    "1500": "1500",
    "+1k": "1k",
    "0.0000000001": "1n",
    "12.": "12",
    "1E": "1E",
}


@pytest.mark.parametrize(("text", "canonical"), [*SPELLINGS.items(), ("1e3", "1k"), (0.1, "100m"), (1e-05, "10u")])
def test_canonical_spelling(text, canonical):
    assert str(Quantity.parse(text)) == canonical


@pytest.mark.parametrize(
    ("text", "help"),
    [
        ("8GB", "write 8Gi"),
        ("8 Gi", "write 8Gi"),
        ("8gi", "write 8Gi"),
        ("1K", "1Ki"),
        ("", "such as"),
        (".", "such as"),
        ("1,5", "such as"),
        ("\u0663", "such as"),
        ("1e999999999", "limit"),
        ("9" * 65, "limit"),
        (True, "expected a quantity"),
    ],
)
def test_refusal_names_the_fix(text, help):
    with pytest.raises(ValueError, match=help):
        Quantity.parse(text)


@given(st.integers(-(10**24), 10**24), st.booleans())
def test_spelling_keeps_the_value(nanos, binary):
    assert Quantity.parse(str(Quantity(nanos, binary))).nanos == nanos


def test_the_api_server_reads_the_same_values(cluster):
    container = {"name": "c", "image": "i"}
    volumes = [{"name": f"v{index}", "emptyDir": {"sizeLimit": text}} for index, text in enumerate(SPELLINGS)]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}}
    stored = cluster.apply(pod | {"spec": {"containers": [container], "volumes": volumes}}, dry_run=True)
    theirs = [Quantity.parse(volume["emptyDir"]["sizeLimit"]) for volume in stored["spec"]["volumes"]]
    assert theirs == [Quantity.parse(text) for text in SPELLINGS.values()]
