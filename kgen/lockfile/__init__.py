"""kgen.lock, offline: what registries and package indexes said. Its schema loads only where there is such a file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from kgen.source.discovery import Environment
from kgen.source.layers import Source

if TYPE_CHECKING:
    from kgen.lockfile.entries import Lock


def path_of(environment: Environment) -> Path:
    return environment.folder / "kgen.lock"


def load(source: Source) -> Lock | None:
    """The environment's lock, if it has one. Raises Invalid."""
    path = path_of(source.environment)
    if not os.path.lexists(path):
        return None
    from kgen.lockfile.text import read

    return read(source, path)
