"""What git remembers of an environment's rendered/ folder. Outside a repository that is nothing."""

from __future__ import annotations

from functools import cached_property

from kgen.core.findings import KgenError
from kgen.source import git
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
        settings = ("-c", "log.showSignature=false", "-c", "log.follow=false")
        try:
            return list(filter(None, git.ask(self._folder, *settings, command, "-z", *arguments)))
        except KgenError:
            return []
