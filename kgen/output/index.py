"""`rendered/.kgen-index`: the files that kgen wrote, which are the only ones that it may delete."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from kgen.core.findings import KgenError
from kgen.output.layout import FOLDERS

NAME = ".kgen-index"
_FORMAT = 1
_INTERRUPTED = "# interrupted: run `kgen render` again"
_PATH = re.compile(rf"(?:{'|'.join(FOLDERS)})(?:/(?!\.)[^/\\:\x00-\x1f]+)+")


class Index(NamedTuple):
    paths: frozenset[str] = frozenset()
    interrupted: bool = False


def is_output_path(path: str) -> bool:
    """Whether a path stays inside one of the folders of `rendered/`, symlinks aside."""
    return _PATH.fullmatch(path) is not None


def parse(text: str) -> Index:
    """Lines that are no such path, as a merge or an edit may leave, are passed over."""
    version = re.search(r"^# kgen index (\d{1,9})\b", text, re.MULTILINE)
    if version and int(version[1]) > _FORMAT:
        raise KgenError(f"rendered/{NAME} was written by a later kgen", "upgrade kgen")
    lines = text.splitlines()
    return Index(frozenset(filter(is_output_path, lines)), _INTERRUPTED in lines)


def spell(paths: Iterable[str], *, interrupted: bool = False) -> str:
    head = [f"# kgen index {_FORMAT}: the files that kgen wrote here. Commit it with them."]
    return "\n".join([*head, *([_INTERRUPTED] if interrupted else []), *sorted(paths)]) + "\n"
