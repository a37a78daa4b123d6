"""Writing kgen.lock."""

from __future__ import annotations

from pathlib import Path

from kgen.core.findings import Invalid, KgenError
from kgen.lockfile.entries import Lock
from kgen.lockfile.text import spell
from kgen.output.atomic import holds, write_atomically
from kgen.source.files import decode, display
from kgen.source.parser import parse
from kgen.source.scalars import keep_text


def save(path: Path, lock: Lock) -> bool:
    """Say whether the file changed. The caller holds the folder's lock, so a staged file is a killed run's."""
    text = spell(lock)
    _refuse_past_limits(text, display(path))
    try:
        for staged in path.parent.glob(f".{path.name}.*.staging"):
            staged.unlink()
        if holds(path, text):
            return False
        write_atomically(path, text)
    except OSError as cause:
        raise KgenError(f"cannot write {display(path)}: {cause.strerror or cause}", "it was left as it was") from cause
    return True


def _refuse_past_limits(text: str, name: str) -> None:
    try:
        parse(decode(text.encode(), name), name, keep_text)
    except Invalid as invalid:
        help = "it was left as it was; let steps share their packages, or split the environment"
        raise KgenError(f"the new lock could not be read again: {invalid.problems[0].message}", help) from invalid
