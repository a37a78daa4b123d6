"""Taking credentials out of text and values."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from kgen.credentials import HIDDEN
from kgen.credentials.text import Span, spans
from kgen.credentials.values import held_in

_CUT = 8  # characters of a value that was cut short, from which on it is known again


def spliced(text: str, found: Iterable[Span], fill: Callable[[Span], str] = lambda _: HIDDEN) -> str:
    parts: list[str] = []
    end = 0
    for span in found:
        parts += (text[end : span.start], fill(span))
        end = span.end
    return "".join((*parts, text[end:]))


def masked(text: str, known: Iterable[str] = ()) -> str:
    """Without what looks like a credential, and without the `known` ones, however a message quotes or cuts them."""
    for value in sorted({each for one in known for each in _spellings(one)}, key=len, reverse=True):
        if value[:_CUT] in text:
            text = _without(text, value)
    return spliced(text, spans(text))


def _spellings(value: str) -> set[str]:
    """YAML takes a leading * ! or & for an alias, a tag or an anchor, and its errors name that."""
    quoted = (repr(value), json.dumps(value), json.dumps(value, ensure_ascii=False))
    named = re.match(r"[*&]([\w-]+)|(!\S+)", value)
    return {value, *(each[1:-1] for each in quoted), *(named.groups("") if named else ())} - {""}


def _without(text: str, value: str) -> str:
    """An ordinary word or a small number goes only where it is quoted: a gap in a sentence would give it away."""
    found: list[Span] = []
    lead = (
        r"(?<=[\"'*&=:])" if re.fullmatch("[a-z]+|.{1,3}", value) else r"(?<![A-Za-z0-9])" if value[0].isalnum() else ""
    )
    for match in re.finditer(lead + re.escape(value[:_CUT]), text):
        start, end = match.span()
        while end < len(text) and end - start < len(value) and text[end] == value[end - start]:
            end += 1
        is_whole = end - start == len(value) and not text[end : end + 1].isalnum()
        if (is_whole or text.startswith(("...", "'", '"'), end)) and (not found or start >= found[-1].end):
            found.append(Span(start, end, ""))
    return spliced(text, found)


def masks_for(*values: Any) -> dict[str, str]:
    """Each scalar in them that holds a credential, and what to show for it."""
    return {held.text: spliced(held.text, held.spans) for value in values for held in held_in(value)}


def with_masks(value: Any, masks: Mapping[str, str]) -> Any:
    """A copy of any part of what the masks were made for."""
    if isinstance(value, dict):
        return {masked(key): with_masks(item, masks) for key, item in value.items()}
    if isinstance(value, list):
        return [with_masks(item, masks) for item in value]
    return masks.get(str(value), value)
