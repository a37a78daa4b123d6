"""A YAML writer whose strings stay strings for every reader: kubectl's YAML 1.1, and YAML 1.2.

General emitters leave `on` or `1e3` bare, and take most of a large render's time.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

_PLAIN = re.compile(r"[A-Za-z/][\w./@+=,-]*(?:(?::(?! |$)| (?=\w))[\w./@+=,-]*)*", re.ASCII)
_NOT_TEXT = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
# Controls, what some readers take for line breaks, invisible spaces, surrogates and non-characters.
_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\xa0\u200b-\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
_NEEDS_ESCAPE = re.compile(rf'["\\\t\n{_UNPRINTABLE}]')
_NO_BLOCK = re.compile(rf"[{_UNPRINTABLE}]|[ \t]\n")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_LONGEST_SIMPLE_KEY = 1000  # YAML looks 1,024 characters ahead for a key's colon


def emit(documents: Iterable[Any], comment: str = "") -> str:
    """Block-style YAML, in the maps' own order, under a comment."""
    lines = [_comment(comment)] if comment else []
    for index, document in enumerate(documents):
        if index:
            lines.append("---")
        if document and isinstance(document, dict):
            _map(document, "", "", lines)
        else:
            _item(document, "", "", lines)
    return "\n".join(lines) + "\n"


def _map(fields: dict[str, Any], first: str, indent: str, lines: list[str]) -> None:
    """`first` stands in place of `indent` on the first line, where a list's dash may be."""
    for name, value in fields.items():
        if isinstance(value, str):
            lines.append(_text_line(first, indent, name, value))
        elif value and isinstance(value, dict):
            lines.append(first + spell_key(name, indent))
            _map(value, deeper := indent + "  ", deeper, lines)
        elif value and isinstance(value, list):
            lines.append(first + spell_key(name, indent))
            _item(value, indent, indent, lines)
        else:
            lines.append(f"{first}{spell_key(name, indent)} {spell_scalar(value, indent)}")
        first = indent


@lru_cache(maxsize=8192)
def _text_line(first: str, indent: str, name: str, value: str) -> str:
    return f"{first}{spell_key(name, indent)} {spell_scalar(value, indent + '  ')}"


@lru_cache(maxsize=8192)
def spell_key(name: str, indent: str, spell: Callable[[str], str] | None = None) -> str:
    """With its colon."""
    key = (spell or _string)(name)
    return f"{key}:" if len(key) <= _LONGEST_SIMPLE_KEY else f"? {key}\n{indent}:"


def _item(value: Any, first: str, indent: str, lines: list[str]) -> None:
    if value and isinstance(value, dict):
        _map(value, first, indent, lines)
    elif value and isinstance(value, list):
        deeper = indent + "  "
        for item in value:
            if type(item) is str:
                lines.append(f"{first}- {spell_scalar(item, deeper)}")
            else:
                _item(item, first + "- ", deeper, lines)
            first = indent
    else:
        lines.append(first + spell_scalar(value, indent or "  "))


def spell_scalar(value: Any, indent: str = "") -> str:
    if isinstance(value, str):
        return _block(value, indent) if "\n" in value else _string(value)
    if value is None or isinstance(value, bool):
        return "null" if value is None else "true" if value else "false"
    if isinstance(value, float):
        spelt = repr(value)
        return spelt if "." in spelt else spelt.replace("e", ".0e")  # YAML 1.1 wants the point
    if isinstance(value, int | dict | list):
        return str(value)  # a map or a list is empty here
    raise TypeError(f"{type(value).__name__} is not JSON")


@lru_cache(maxsize=8192)
def _string(text: str) -> str:
    return text if _PLAIN.fullmatch(text) and text.lower() not in _NOT_TEXT else quoted(text)


def quoted(text: str) -> str:
    return f'"{_NEEDS_ESCAPE.sub(_escape, text)}"'


@lru_cache(maxsize=256)  # every Python step repeats kgen's own program
def _block(text: str, indent: str) -> str:
    """Text of several lines as it stands, where a block can carry it."""
    if text[0].isspace() or text.endswith((" ", "\t", "\n\n")) or _NO_BLOCK.search(text):
        return _string(text)
    lines = [indent + line if line else "" for line in text.removesuffix("\n").split("\n")]
    return "\n".join(["|" if text.endswith("\n") else "|-", *lines])


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04x}"


@lru_cache(maxsize=16)
def _comment(text: str) -> str:
    return "\n".join(f"# {re.sub(f'[{_UNPRINTABLE}]', _escape, line)}".rstrip() for line in text.split("\n"))
