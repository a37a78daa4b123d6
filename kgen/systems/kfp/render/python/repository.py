"""Finding modules among the repository's files, as Python would."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from kgen.core.findings import At
from kgen.systems.kfp.render.python.functions import PythonFile

INIT = "__init__.py"


class Repository:
    """Paths are absolute and normal."""

    def __init__(self, top: str, read: Callable[[Path, At], PythonFile]) -> None:
        self.top = top
        self.read = read
        self._listings: dict[str, frozenset[str]] = {}
        self._above: dict[str, list[str]] = {}

    def names(self, folder: str) -> frozenset[str]:
        """Asking for a path would find `Model.py` for `model.py` on some machines, and not on others."""
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))
            except (OSError, ValueError):
                self._listings[folder] = frozenset()
        return self._listings[folder]

    def holds(self, path: str) -> bool:
        return os.path.join(path, "").startswith(os.path.join(self.top, ""))

    def above(self, folder: str) -> list[str]:
        """The folder, and each one above it up to the top."""
        if folder not in self._above:
            is_below = folder != self.top and self.holds(folder)
            self._above[folder] = [folder, *(self.above(os.path.dirname(folder)) if is_below else ())]
        return self._above[folder]

    def modules(self, folder: str, parts: Sequence[str]) -> list[str]:
        """The file of each leading part of a dotted name that is a module. Empty for a folder without __init__.py."""
        files = []
        for part in parts:
            names, below = self.names(folder), os.path.join(folder, part)
            if part in names and INIT in self.names(below):
                files.append(os.path.join(below, INIT))
            elif f"{part}.py" in names:
                return [*files, f"{below}.py"]
            elif part in names and self.names(below):
                files.append("")
            else:
                break
            folder = below
        return files
