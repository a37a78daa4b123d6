"""The one way to run git."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from kgen.core.findings import KgenError

# A hook sets the first four for its own repository and folder. The others change what a path means.
_UNSET = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
)


def run(folder: Path, *arguments: str, input: bytes = b"", **settings: str) -> subprocess.CompletedProcess[bytes]:
    """`settings` are variables of its environment."""
    env = {name: value for name, value in os.environ.items() if name not in _UNSET} | {"LC_ALL": "C", "GIT_FLUSH": "0"}
    try:
        return subprocess.run(["git", *arguments], cwd=folder, env=env | settings, input=input, capture_output=True)
    except OSError as cause:
        raise KgenError(f"cannot run git: {cause.strerror}", "install git") from cause


def ask(folder: Path, *arguments: str, input: str = "") -> list[str]:
    """The items that a command with -z prints, which are none outside a repository. Nothing is fetched for it."""
    done = run(folder, *arguments, input=os.fsencode(input), GIT_NO_LAZY_FETCH="1")
    if done.returncode not in (0, 1) and b"not a git repository" not in done.stderr:
        raise KgenError(done.stderr.decode(errors="replace").partition("\n")[0])
    return os.fsdecode(done.stdout).split("\0")[:-1]
