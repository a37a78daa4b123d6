"""What a code means, for a terminal."""

from __future__ import annotations

from collections.abc import Iterable
from textwrap import fill, indent

from kgen.explanations import Explanation
from kgen.report.terminal import paint

_WIDTH = 100


def explanation_as_text(explanation: Explanation, *, colour: bool = False) -> str:
    parts = [paint(explanation.code, "bold", colour=colour), _prose(explanation.cause)]
    for path, content in explanation.files.items():
        parts.append(f"{paint(f'Example, in {path}:', 'bold', colour=colour)}\n{indent(content.rstrip(), '    ')}")
    if explanation.commands:
        parts.append("\n".join(f"    $ {command}" for command in explanation.commands))
    parts.append(paint("Fix:", "bold", colour=colour) + _prose(f"Fix: {explanation.fix}").removeprefix("Fix:"))
    return "\n\n".join(parts) + "\n"


def codes_as_text(explanations: Iterable[Explanation], *, colour: bool = False) -> str:
    """One line a code."""
    listed = list(explanations)
    width = max(len(each.code) for each in listed)
    return "".join(f"{paint(each.code.ljust(width), 'bold', colour=colour)}  {each.summary}\n" for each in listed)


def _prose(markdown: str) -> str:
    """Paragraphs are filled. Lists, tables and code keep their lines."""
    return "\n\n".join(
        part if any(line.startswith(("- ", "|", "```", " ")) for line in part.split("\n")) else _filled(part)
        for part in markdown.split("\n\n")
    )


def _filled(paragraph: str) -> str:
    return fill(paragraph, _WIDTH, break_long_words=False, break_on_hyphens=False)
