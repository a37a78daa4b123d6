"""The shape that docs/architecture.md describes."""

import ast

import pytest

from tests.support import ROOT

NETWORK = ("socket", "ssl", "http.client", "urllib.request", "urllib3", "httpx", "kubernetes")
RUNS_IN_A_POD = ROOT / "kgen/systems/kfp/render/pod"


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
