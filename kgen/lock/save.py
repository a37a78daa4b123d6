"""Writing kgen.lock."""

from __future__ import annotations

from pathlib import Path

from kgen.findings import KgenError
from kgen.lockfile.entries import Lock
from kgen.lockfile.text import spell
from kgen.output.atomic import write_atomically
from kgen.source import limits
from kgen.source.files import display


def save(path: Path, lock: Lock) -> bool:
    """Say whether the file changed. The caller holds the folder's lock, so a staged file is a killed run's."""
    text = spell(lock)
    if len(text) > limits.FILE_BYTES:
        message = f"{display(path)} would be larger than the limit of {limits.FILE_BYTES >> 20} MiB"
        raise KgenError(message, "it was left as it was; let steps share their packages, or split the environment")
    try:
        for staged in path.parent.glob(f".{path.name}.*.staging"):
            staged.unlink()
        if _holds(path, text.encode()):
            return False
        write_atomically(path, text)
    except OSError as cause:
        raise KgenError(f"cannot write {display(path)}: {cause.strerror or cause}", "it was left as it was") from cause
    return True


def _holds(path: Path, content: bytes) -> bool:
    """With either line end, as git may have checked it out."""
    if not path.is_file() or path.stat().st_size > 2 * len(content):
        return False
    return path.read_bytes().replace(b"\r\n", b"\n") == content
