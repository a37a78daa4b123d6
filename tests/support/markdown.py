"""The fenced blocks of a Markdown page."""

import re
import shlex
from textwrap import dedent
from typing import NamedTuple


class Block(NamedTuple):
    language: str
    title: str | None  # a file to write
    words: list[str]  # the rest of the fence's line
    text: str
    line: int


def blocks(page):
    found = []
    for match in re.finditer(r"^( *)(`{3,})(.*)\n((?:.*\n)*?)\1\2$", page, re.MULTILINE):
        language, *words = shlex.split(match[3]) or [""]
        title = next((word.removeprefix("title=") for word in words if word.startswith("title=")), None)
        found.append(Block(language, title, words, dedent(match[4]), page.count("\n", 0, match.start()) + 1))
    return found


def commands(text):
    """A console block's commands, each with its exit status and the lines that it must print, in order."""
    for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        match = re.match(r"(?:.*\\\n)*.*\n", part)
        status = re.search(r"# exit (\d+)\n", match[0])
        expected = [line.strip() for line in part[match.end() :].splitlines()]
        yield match[0], int(status[1]) if status else 0, [line for line in expected if line not in ("", "...")]
