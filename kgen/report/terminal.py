"""Colour, and keeping users' text from driving the terminal."""

from __future__ import annotations

import re

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub's runner obeys `##[command]` anywhere in a line, and `::command::` at the start of one.
_RUNNER_COMMAND = re.compile(r"(?<=##)(?=\[)|(?<=^:)(?=:)")


def printable(text: str) -> str:
    """One line of text, with control characters spelt out."""
    spelt = _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return _RUNNER_COMMAND.sub("\\\\", spelt)


def paint(text: str, *styles: str, colour: bool) -> str:
    """`printable(text)`, in these styles when `colour` is on."""
    text = printable(text)
    return f"\x1b[{';'.join(str(_CODES[style]) for style in styles)}m{text}\x1b[0m" if colour and styles else text
