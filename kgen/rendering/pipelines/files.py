"""The files that steps name."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from kgen.findings import At, Invalid, Place
from kgen.rendering.pipelines.python.functions import PythonFile
from kgen.source import files, limits
from kgen.source.layers import Source

T = TypeVar("T")
_KEPT = 16  # parsed files. A syntax tree is large, and the steps of one file mostly follow one another


class Files:
    """Each method raises Invalid for a file that cannot be read."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._folder = os.path.realpath(source.environment.folder)
        self._paths: dict[tuple[Path, str], Path] = {}
        self._modules: dict[Path, str] = {}
        self._neighbours: dict[tuple[Path, str], str] = {}
        self._parsed: dict[tuple[str, Path], object] = {}

    def path(self, relative: str, at: Place) -> Path:
        key = (self.source.file_of(at.path), relative)
        if key not in self._paths:
            self._paths[key] = self.source.resolve(relative, at.path)
        return self._paths[key]

    def module_name(self, path: Path) -> str:
        """What a step file is imported as in the pod: the same on every machine, and no library's name."""
        if path not in self._modules:
            relative = os.path.relpath(path, self._folder)
            self._modules[path] = "step_" + re.sub(r"[^A-Za-z0-9]", "_", relative.removesuffix(".py"))
        return self._modules[path]

    def is_inherited(self, at: Place) -> bool:
        """Whether a step's key comes from the pipeline's `defaults`."""
        return self.source.origin(at.path)[1][2] == "defaults"

    def text(self, path: str, at: At) -> tuple[str, str]:
        """The name to show for a file, and its text."""
        return self.parsed("text", Path(path), at, lambda name, data: (name, files.decode(data, name)))

    def python(self, path: Path, at: At) -> PythonFile:
        return self.parsed("python", path, at, PythonFile)

    def parsed(self, kind: str, path: Path, at: At, parse: Callable[[str, bytes], T]) -> T:
        if (kind, path) not in self._parsed:
            if len(self._parsed) == _KEPT:
                del self._parsed[next(iter(self._parsed))]
            name, data = files.display(path), files.read_bytes(path, at, self.source.work_tree)
            try:
                files.check_size(data, name, limits.SOURCE_BYTES)
                self._parsed[kind, path] = parse(name, data)
            except Invalid as invalid:
                self._parsed[kind, path] = invalid
        if isinstance(result := self._parsed[kind, path], Invalid):
            raise Invalid(*result.problems)
        return cast(T, result)

    def neighbour(self, file: Path, module: str) -> str:
        """The repository's file or folder that importing `module` from `file` would find, if any."""
        if (file, module) not in self._neighbours:
            self._neighbours[file, module] = self._find_neighbour(file, module)
        return self._neighbours[file, module]

    def _find_neighbour(self, file: Path, module: str) -> str:
        folders = [file.parent]
        while os.path.isfile(folders[-1] / "__init__.py") and folders[-1] != folders[-1].parent:
            folders.append(folders[-1].parent)
        for folder in dict.fromkeys([folders[0], folders[-1], self.source.work_tree or folders[0]]):
            candidate = os.path.join(folder, module)
            if os.path.isfile(f"{candidate}.py") and f"{candidate}.py" != str(file):
                return f"{module}.py"
            if os.path.isdir(candidate) and next(Path(candidate).glob("*.py"), None):
                return f"{module}/"
        return ""
