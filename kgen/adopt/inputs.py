"""Files, folders and standard input, as objects and scripts."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from kgen.findings import Invalid, KgenError, Location, Problem, note, warning
from kgen.objects import Json, Object
from kgen.output import index
from kgen.output.emit import emit
from kgen.rendering.kueue import configuration
from kgen.source import files, limits
from kgen.source.manifests import manifest_files, read_manifests

STANDARD_INPUT = "<stdin>"
_KALE_PIPELINE = re.compile(rb"^\s*(?:from|import)\s+kale\b.*\bpipeline\b", re.MULTILINE | re.DOTALL)


class Input:
    """What there is to import."""

    def __init__(self) -> None:
        self.objects: list[Object] = []
        self.scripts: list[Path] = []
        self.files: set[Path] = set()  # real paths of all that was read
        self.problems: list[Problem] = []
        self.context: str | None = None  # of the live cluster
        self.default_mode: str | None = None  # KServe's, where the live cluster tells
        self.unread: list[str] = []  # what the account may not read there, and what follows from that
        self.kueue_configuration = ""  # the text of the installed one
        self.nodes: list[Json] = []

    def add_text(self, data: bytes, name: str, *, named: bool = True) -> None:
        """A file that was only found in a folder need not be a manifest: it may be a chart's values, or a request."""
        try:
            objects, problems = read_manifests(files.decode(data, name), name)
        except Invalid as invalid:
            objects, problems = [], list(invalid.problems)
        if not named and not objects and problems and all(each.code == "input/not-an-object" for each in problems):
            message, help = f"{name} has no Kubernetes objects, and was left out", "nothing, if that is so"
            problems = [note("import/file-left-out", Location(name), message, help)]
        for obj in objects:
            if obj.group == configuration.GROUP:
                self.kueue_configuration = emit([obj.body])
            else:
                self.objects.append(obj)
        self.problems += problems


def read_paths(paths: Sequence[str], output: Path, standard_input: bytes = b"") -> Input:
    """`-` stands for `standard_input`. An earlier import in `output` is not read as part of a folder above it."""
    found = Input()
    for path in dict.fromkeys(paths):
        if path == "-":
            found.add_text(standard_input, STANDARD_INPUT)
        elif os.path.isdir(path):
            _read_folder(found, Path(path), output)
        elif not os.path.exists(path):
            raise KgenError(f"there is no file or folder {path}", "name manifests, folders or Kale scripts, or -")
        elif os.path.isfile(path):
            _read_file(found, Path(path), named=True)
        else:  # a pipe, as the shell's <(...) gives
            with open(path, "rb") as pipe:
                found.add_text(pipe.read(limits.FILE_BYTES + 1), path)
    return found


def _read_folder(found: Input, folder: Path, output: Path) -> None:
    real, written = folder.resolve(), output.resolve()
    own = written / "rendered" if written == real else written
    scripts = (file for file in sorted(folder.rglob("*.py")) if not _is_hidden(file.relative_to(folder)))
    is_rendered = cache(lambda parent: (parent / index.NAME).is_file())
    for file in [*manifest_files(folder), *filter(_has_kale_pipeline, scripts)]:
        if file.resolve().is_relative_to(own) and not real.is_relative_to(own):
            continue
        between = file.parents[: len(file.parts) - len(folder.parts) - 1]
        # Of kgen's own output, only cluster/ holds what is synced.
        if any(is_rendered(each.parent) and each.name != "cluster" for each in between):
            continue
        if file.stem == "kustomization":
            found.problems += _unbuilt_kustomization(file)
        _read_file(found, file, named=False)


def _read_file(found: Input, file: Path, *, named: bool) -> None:
    if file.resolve() in found.files:
        return
    found.files.add(file.resolve())
    if file.suffix == ".py":
        found.scripts.append(file)
        return
    try:
        found.add_text(files.read_bytes(file), files.display(file), named=named)
    except Invalid as invalid:
        found.problems += invalid.problems


def _is_hidden(relative: Path) -> bool:
    return any(part.startswith(".") or part == "site-packages" for part in relative.parts)


def _has_kale_pipeline(file: Path) -> bool:
    try:
        data = files.read_bytes(file)
    except Invalid:
        return False
    return b"kale" in data and bool(_KALE_PIPELINE.search(data))


def _unbuilt_kustomization(file: Path) -> list[Problem]:
    """One that only lists files gives the same objects as reading them."""
    try:
        keys = set(re.findall(r"^(\w+):", files.read_text(file), re.MULTILINE))
    except Invalid:
        return []
    if keys <= {"apiVersion", "kind", "resources"}:
        return []
    message = "this kustomization changes its resources, and they were imported without its changes"
    help = f"import what it builds: kustomize build {files.display(file.parent)} | kgen import - -o FOLDER"
    return [warning("import/kustomization-not-built", Location(files.display(file)), message, help)]
