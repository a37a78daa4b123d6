"""A line of a user's file, as it may be shown. The file need not parse."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from kgen.credentials import HIDDEN
from kgen.credentials.masking import spliced
from kgen.credentials.text import Span, spans

_AROUND = 3  # lines on each side, where a variable's name or an option may stand
_SECRET = r"kind[\"']?\s*:\s*[\"']?[Ss]ecret(?:List)?\b"
_ALWAYS = rf"(?m)^{_SECRET}|\b(?:stringData|secretGenerator|current-context|client-key-data)[\"']?\s*:|PRIVATE KEY-----"


class Line(NamedTuple):
    text: str  # masked; or empty, in a document that is not shown at all
    column: int  # from 1, in that text
    hidden: tuple[str, ...]  # what was taken out
    is_confidential: bool  # whether the document has a Secret, a private key or a kubeconfig in it


def shown_line(text: str, number: int, column: int, content: str) -> Line:
    """`text` is line `number` of `content`, where that is known."""
    lines, starts, confidential = _documents(content)
    if content and confidential[bisect_right(starts, number - 1) - 1]:
        at_column = re.match(r"\"([^\"]*)|'([^']*)|([^\s,\]}]*)", text[column - 1 :])
        return Line("", column, (at_column[at_column.lastindex or 0],) if at_column else (), True)
    before = "".join(f"{line}\n" for line in lines[max(number - 1 - _AROUND, 0) : number - 1]) if content else ""
    after = "".join(f"\n{line}" for line in lines[number : number + _AROUND])
    found = [
        Span(max(span.start - len(before), 0), min(span.end - len(before), len(text)), "")
        for span in spans(f"{before}{text}{after}")
        if span.end > len(before) and span.start < len(before) + len(text)
    ]
    if (anchor := re.search(r"&([\w-]+) +(\S.*)", text)) and f"*{anchor[1]}" in _aliases(content):
        found = [*(span for span in found if span.end <= anchor.start(2)), Span(*anchor.span(2), "")]
    caret = next((span.start for span in found if span.start < column <= span.end), column - 1)
    caret += sum(len(HIDDEN) - (span.end - span.start) for span in found if span.end <= caret)
    return Line(spliced(text, found), caret + 1, tuple(text[span.start : span.end] for span in found), False)


@lru_cache(maxsize=16)
def _documents(content: str) -> tuple[list[str], list[int], list[bool]]:
    """The lines, the index of each document's first, and whether each is confidential."""
    lines = content.split("\n")
    starts = [0, *(index for index, line in enumerate(lines) if line.startswith("---") and line[3:4] in ("", " "))]
    texts = ("\n".join(lines[start:end]) for start, end in zip(starts, [*starts[1:], len(lines)], strict=True))
    return lines, starts, list(map(_is_confidential, texts))


@lru_cache(maxsize=16)
def _aliases(content: str) -> set[str]:
    """Those that stand for a credential, which only the place of their use tells."""
    return {content[span.start : span.end] for span in spans(content) if content[span.start] == "*"}


def _is_confidential(document: str) -> bool:
    """`kind: Secret` further in may be a List's item, which has data, or only a reference to one."""
    if not any(word in document for word in ("ecret", "stringData", "PRIVATE KEY", "-context", "-key-data")):
        return False
    return bool(re.search(_ALWAYS, document) or (re.search(_SECRET, document) and re.search(r"(?i)\bdata\b", document)))
