"""Asking git about a work tree."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

# A hook sets the first four for its own repository and folder. The others change what a path means.
_UNSET = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
)
_SET = {"LC_ALL": "C", "GIT_FLUSH": "0", "GIT_NO_LAZY_FETCH": "1"}


class Unanswered(Exception):
    """git is missing, or fails."""


def ask(folder: Path, *arguments: str, input: str = "") -> list[str]:
    """The items that a command with -z prints, which are none outside a repository."""
    env = {name: value for name, value in os.environ.items() if name not in _UNSET} | _SET
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=env, input=os.fsencode(input), capture_output=True)
    except OSError as cause:
        raise Unanswered(f"cannot run git: {cause.strerror}") from cause
    if done.returncode not in (0, 1) and b"not a git repository" not in done.stderr:
        raise Unanswered(done.stderr.decode(errors="replace").partition("\n")[0])
    return os.fsdecode(done.stdout).split("\0")[:-1]
