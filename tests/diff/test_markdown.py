"""One comment, whatever is in it."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kgen.core.findings import Location
from kgen.core.objects import Identity
from kgen.engine.diff.changes import Change, Diff, Impact, Level
from kgen.engine.diff.compare import Field
from kgen.report.changes_markdown import diffs_as_markdown
from kgen.report.changes_text import diffs_as_text

PIECES = [
    "`",
    "```",
    "\n",
    "\r",
    "|",
    "\\",
    "@all",
    "#1",
    "</details>",
    "<b>",
    "[a](b)",
    "*",
    " ",
    "a",
    "\x1b[2J",
    "&#64;x",
    "~~~",
    "/close",
]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "x" + "".join(pieces))


def services(uri):
    entries = (f"  s{n}: {{predictor: {{model: {{format: sklearn, uri: 'gs://{uri(n)}'}}}}}}\n" for n in range(1000))
    return "namespace: team\ninferenceServices:\n" + "".join(entries)


def diff_of(text, count=1):
    fields = (Field((text,), text, text * 40), Field(("a",), None, {text: text}))
    change = Change("update", Identity("", text, text, text), fields, (Impact(Level.BLOCKS, text),), Location(text))
    return Diff(text, text, [change] * count, [change], [change], [], [text])


def test_a_thousand_changed_services_fit_and_are_counted(demo):
    demo.project.env(services(lambda n: "old"))
    demo.commit()
    demo.project.env(services(lambda n: "new"))
    alike = demo.project.run("diff", "--base", "HEAD", "--format", "markdown").stdout
    assert "1,000 to update" in alike and alike.count("```diff") == 1 and "Left out" not in alike
    demo.project.env(services(lambda n: f"new/{n}") + "queues: {q: {namespaces: all}}")
    comment = demo.project.run("diff", "--base", "HEAD", "--format", "markdown").stdout
    assert 50_000 < len(comment) <= 65_536
    assert "1,000 to update, 1 to create" in comment and "**create** `ClusterQueue q`" in comment
    assert f"{1000 - comment.count('**update**')} of 1,001 changes" in comment
    assert comment.index("1,000 to update") < comment.index("restart") < comment.index("<details>")


def test_huge_values_and_many_environments_fit_too():
    comment = diffs_as_markdown([diff_of(f"{n}😀`" * 500) for n in range(100)])
    assert len(comment.encode()) <= 65_536
    assert "of 100 environments" in comment and comment.count("<details>") == comment.count("</details>")


@given(HOSTILE)
def test_users_text_stays_text(text):
    def parsed(words):
        return MarkdownIt("commonmark").enable("table").parse(diffs_as_markdown([diff_of(words)]))

    tokens = parsed(text)
    assert [token.type for token in tokens] == [token.type for token in parsed("x")]
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not re.search("[@#]", "".join(child.content for child in inline if child.type == "text"))
    assert not re.search("[\x1b\r]", diffs_as_text([diff_of(text)]))
