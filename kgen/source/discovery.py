"""From a command's arguments to environments."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kgen.core.findings import KgenError
from kgen.core.words import suggest
from kgen.source.files import display

FILE_NAMES = ("kgen.yaml", "kgen.yml")
PARENTS = ("environments", "env")


class Environment(NamedTuple):
    """A folder with a kgen.yaml."""

    name: str
    file: Path

    @staticmethod
    def at(file: Path) -> Environment:
        """A symlink gives its own name only directly under environments/, where that name is the chosen one."""
        folder = Path(os.path.abspath(file.parent))
        name = folder.name if folder.parent.name in PARENTS else folder.resolve().name
        return Environment(os.fsencode(name).decode(errors="surrogateescape"), file)  # UTF-8, whatever the locale

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def rendered(self) -> Path:
        return self.folder / "rendered"


def config_file(folder: Path) -> Path | None:
    """The kgen.yaml in a folder, if there is one."""
    found = [folder / name for name in FILE_NAMES if os.path.lexists(folder / name)]
    if len(found) > 1:
        raise KgenError(f"{display(folder)} has both kgen.yaml and kgen.yml", "keep one of them")
    return found[0] if found else None


def environments_in(parent: Path) -> list[Environment]:
    folders = sorted(parent.iterdir()) if os.path.isdir(parent) else []
    return [Environment.at(file) for folder in folders if (file := config_file(folder))]


def all_environments(root: Path = Path()) -> list[Environment]:
    """Every environment under environments/ or env/; failing that, `root` itself if it is one."""
    found = [environment for parent in PARENTS for environment in environments_in(root / parent)]
    here = None if found else config_file(root)
    return _unique([Environment.at(here)] if here else found)


def lookup(argument: str) -> Environment | None:
    """Try an argument as a file or a folder, then `env/NAME` and `NAME` under environments/."""
    path = Path(argument)
    if os.path.isfile(path):
        return Environment.at(path)
    name = path.as_posix().removeprefix("env/")
    folders = [path, *(Path(parent, name) for parent in PARENTS)]
    return next((Environment.at(file) for folder in folders if (file := config_file(folder))), None)


def find(arguments: Sequence[str]) -> list[Environment]:
    """The environments that the arguments name, or all of them for no argument."""
    if not arguments:
        if found := all_environments():
            return found
        raise KgenError("there is no environment under environments/ or env/", "run `kgen init`, or name a folder")
    return _unique([lookup(argument) or _missing(argument) for argument in arguments])


def _missing(argument: str) -> Environment:
    names = [environment.name for environment in all_environments()]
    help = suggest(Path(argument).name, names, "name a folder that has a kgen.yaml")
    raise KgenError(f"there is no environment {argument}", help)


def _unique(environments: list[Environment]) -> list[Environment]:
    return list({(os.path.realpath(each.folder), each.file.name): each for each in environments}.values())
