"""Writes one file so that it is always whole: the old one, or the new."""

from __future__ import annotations

import os
from pathlib import Path

from kgen.core.findings import Invalid
from kgen.source.files import read_text


def write_atomically(path: Path, text: str) -> None:
    """A symlink at `path` is replaced, not followed."""
    staged = path.with_name(f".{path.name}.{os.getpid()}.staging")
    try:
        staged.unlink(missing_ok=True)
        with staged.open("xb") as file:
            file.write(text.encode())
        staged.replace(path)
    except OSError as cause:
        raise OSError(cause.errno, cause.strerror, str(path)) from cause
    finally:
        staged.unlink(missing_ok=True)


def holds(path: Path, text: str) -> bool:
    """Whether the file has this text already. Line ends do not count, as git may have changed them."""
    try:
        return read_text(path) == text.replace("\r\n", "\n")
    except Invalid:
        return False
