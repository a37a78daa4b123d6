import re

from hypothesis import given
from hypothesis import strategies as st

from kgen.engine.graph.model import Edge, Graph, Node
from kgen.report.dot import as_dot
from kgen.report.graph_text import as_lanes
from kgen.report.mermaid import as_mermaid


def test_a_pipeline_is_drawn_from_what_kfp_will_run(project):
    project.copy_case("prod")
    assert project.run("graph", "--pipeline", "binary-classification").stdout.splitlines()[2:] == [
        "● load  (params: rs)",
        "│",
        "● split  (x, y from load)",
        "│",
        "● train  (x, x_test, y, y_test from split; params: iters)",
    ]


def test_lanes_cross_and_join():
    edges = [Edge(*pair) for pair in ("ab", "ac", "bd", "cd", "ae", "de")]
    drawn = as_lanes(Graph("t", {name: Node("step", name) for name in "abcde"}, edges))
    assert [line.partition("  (")[0] for line in drawn.splitlines()[2::2]] == [
        "●     a",
        "├─●   b",
        "├─│─● c",
        "│ └─● d",
        "└───● e",
    ]


def test_the_overview_in_each_format(project):
    project.copy_case("prod")
    text = project.run("graph").stdout
    assert (
        "cohort gpu-hlp\n├─ queue gpu-a  (for team-a)\n│  └─ platform training: quota 57 cpu, 209Gi memory, 8 gpu"
        in text
    )
    assert "└─ runs on platform v100" in text
    assert "\npipeline " in text
    mermaid, dot = (project.run("graph", "--format", format).stdout for format in ("mermaid", "dot"))
    assert (mermaid.count("-->"), dot.count(" -> ")) == (18, 18)


def test_an_unknown_pipeline_and_bad_input(project):
    project.copy_case("prod")
    result = project.run("graph", "--pipeline", "embedings")
    assert (result.exit_code, "did you mean embeddings?" in result.stderr) == (2, True)
    project.env("cohorts: {a: {parent: a}}")
    assert project.run("graph", "demo").exit_code == 1


@given(st.text(min_size=1) | st.text('"\\\n`<>]|&;#%', min_size=1))
def test_users_text_stays_text(text):
    graph = Graph(text, {"a": Node("step", text)}, [Edge("a", "a", text)])
    [_, node, edge] = as_mermaid(graph).split("\n")[:-1]
    for label in (re.fullmatch(r'  n0\["(.*)"\]', node)[1], re.fullmatch(r'  n0 -->\|"(.*)"\| n0', edge)[1]):
        assert re.fullmatch(r"(?:[A-Za-z0-9 ,./-]|#\d+;)*", label)
        assert re.sub(r"#(\d+);", lambda match: chr(int(match[1])), label) == text
    skeleton = re.sub(r'"(?:[^"\\\n]|\\.)*"', "S", as_dot(graph))
    assert skeleton == "digraph {\n  label=S;\n  rankdir=LR;\n  n0 [label=S, shape=box];\n  n0 -> n0 [label=S];\n}\n"
