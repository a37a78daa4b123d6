"""Which of a folder's files are Kustomize's, and which kustomizations are built."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from kgen.core.findings import At
from kgen.source.discovery import config_file
from kgen.source.kustomize.inputs import Kustomization, Read
from kgen.source.manifests import KUSTOMIZATIONS


class Sorted(NamedTuple):
    built: list[Kustomization]  # not their bases and components, which are built as part of them
    plain: list[Path]
    unlisted: dict[Path, list[Path]]  # by a kustomization, the files in its folder that no build reads


def sort_out(groups: Iterable[list[Path]], read: Read, at: At | None = None) -> Sorted:
    """Each group is one named file, or the files of one named folder."""
    load = cache(partial(Kustomization, read=read, at=at))
    found: dict[Path, Kustomization] = {}
    owners: dict[Path, Path | None] = {}  # each file, to the kustomization whose folder it is in
    for files in groups:
        outermost: dict[Path, Path] = {}
        for file in sorted((file for file in files if file.name in KUSTOMIZATIONS), key=lambda file: len(file.parts)):
            if outermost.keys().isdisjoint(file.parents) and not _is_output(file) and not load(file).is_an_object:
                outermost[file.parent] = file
                found[load(file).folder] = load(file)
        for file in files:
            owner = next(filter(None, map(outermost.get, file.parents)), None) if outermost else None
            owners[file] = owners.get(file, owner) and owner
    if not found:
        return Sorted([], list(owners), {})
    # One that is broken hides nothing: in a cycle, each folder is a part of another.
    parts = {part for folder, each in found.items() if not each.problems for part in each.folders if part != folder}
    built = [each for folder, each in found.items() if folder not in parts and not each.is_component]
    used = {file for each in built for file in each.files}
    result = Sorted(built, [], {})
    for file, owner in owners.items():
        if Path(os.path.realpath(file)) not in used and not (file == owner and load(file).problems):
            (result.unlisted.setdefault(owner, []) if owner else result.plain).append(file)
    return result


def _is_output(file: Path) -> bool:
    """The kustomizations that kgen writes only list what is beside them, so they need no build."""
    return any(folder.name == "rendered" and config_file(folder.parent) for folder in file.absolute().parents[:3])
