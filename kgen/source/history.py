"""What git remembers of an environment's rendered/ folder. Outside a repository that is nothing."""

from __future__ import annotations

import os
from functools import cached_property

from kgen.source.discovery import Environment
from kgen.source.files import work_tree


class History:
    """Paths are under rendered/."""

    def __init__(self, environment: Environment) -> None:
        self._folder = environment.folder

    @cached_property
    def committed(self) -> list[str]:
        """The files of the last commit that had the folder."""
        if found := self._tree("HEAD"):
            return found
        last = self._git("log", "-1", "--diff-filter=D", "--no-renames", "--format=%H", "--", "rendered")
        return self._tree(f"{last[0]}^") if last else []

    def deleted(self, folder: str) -> set[str]:
        """The files of one of its folders that any commit deleted, as far back as this clone reaches."""
        options = ("--diff-filter=D", "--no-renames", "--name-only", "--format=", "--relative", "-m")
        return {path.removeprefix("rendered/") for path in self._git("log", *options, "--", f"rendered/{folder}")}

    def _tree(self, commit: str) -> list[str]:
        listed = self._git("ls-tree", "-r", "--name-only", commit, "--", "rendered")
        return [path.removeprefix("rendered/") for path in listed]

    def _git(self, command: str, *arguments: str) -> list[str]:
        if not work_tree(self._folder):
            return []
        import subprocess

        offline = os.environ | {"GIT_NO_LAZY_FETCH": "1"}
        words = ["git", "-c", "log.showSignature=false", "-c", "log.follow=false", command, "-z", *arguments]
        try:
            done = subprocess.run(words, cwd=self._folder, env=offline, capture_output=True)
        except FileNotFoundError:
            return []
        return [item for item in os.fsdecode(done.stdout).split("\0") if item]
