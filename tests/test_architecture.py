"""The shape that docs/architecture.md describes."""

import ast

import pytest

from tests.support import ROOT

# Each may import those before it.
STAGES = """
    credentials findings objects quantity names words versions waves references
    source model pods lockfile rendering explanations checking output build
    cluster lock pull diffing adopt trace fit graph scaffold report api cli __init__ __main__
""".split()  # noqa: SIM905
NETWORK = ("socket", "ssl", "http.client", "urllib.request", "urllib3", "httpx", "kubernetes")
RUNS_IN_A_POD = ROOT / "kgen/rendering/pipelines/pod"


@pytest.fixture(scope="module")
def nodes():
    """Every node of kgen's own source, with its stage and its place."""
    files = [file for file in sorted(ROOT.glob("kgen/**/*.py")) if file.parent != RUNS_IN_A_POD]
    return [
        (path.parts[1].removesuffix(".py"), f"{path}:{getattr(node, 'lineno', 0)}", node)
        for path in (file.relative_to(ROOT) for file in files)
        for node in ast.walk(ast.parse((ROOT / path).read_bytes()))
    ]


def imports(nodes):
    for stage, place, node in nodes:
        if isinstance(node, ast.Import):
            yield from ((stage, place, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{place}: import by the full name"
            yield from ((stage, place, f"{node.module}.{alias.name}") for alias in node.names)


def test_a_stage_imports_only_earlier_ones(nodes):
    assert {stage for stage, _, _ in nodes} == set(STAGES)
    ours = [(stage, place, name.split(".")[1]) for stage, place, name in imports(nodes) if name.startswith("kgen.")]
    assert [place for stage, place, other in ours if STAGES.index(other) > STAGES.index(stage)] == []


def test_only_three_stages_use_the_network(nodes):
    prefixes = tuple(f"{module}." for module in NETWORK)
    assert {stage for stage, _, name in imports(nodes) if f"{name}.".startswith(prefixes)} <= {
        "cluster",
        "lock",
        "pull",
    }


def test_only_the_command_line_prints_or_exits(nodes):
    forbidden = {"print", "SystemExit", "sys.exit", "os._exit", "sys.stdout.write", "sys.stderr.write", "typer"}
    uses = [(stage, place) for stage, place, node in nodes if spelling(node) in forbidden]
    assert {stage for stage, _ in uses} == {"cli"}, [place for stage, place in uses if stage != "cli"]


def spelling(node):
    if isinstance(node, ast.Attribute):
        return f"{spelling(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None
