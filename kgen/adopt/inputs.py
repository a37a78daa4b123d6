"""Files, folders and standard input, as objects and scripts."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from kgen.findings import Invalid, KgenError, Location, Problem, error, note, warning
from kgen.objects import Json, Object, mapping, sequence
from kgen.output import index
from kgen.output.emit import emit
from kgen.rendering.kueue import configuration
from kgen.source import files
from kgen.source.manifests import MANIFEST_SUFFIXES, read_manifests
from kgen.source.parser import parse
from kgen.source.scalars import as_kubectl
from kgen.source.targets import CHART, STANDARD_INPUT, STANDARD_INPUT_NAME, files_below, read_file, read_found

_KALE_IMPORT = re.compile(r"\b(?:from|import)[ \t]+kale\b")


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

    def add(self, objects: list[Object], problems: list[Problem]) -> None:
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
        if path == STANDARD_INPUT:
            _read_piped(found, standard_input)
        elif os.path.isdir(path):
            _read_folder(found, Path(path), output)
        elif not os.path.exists(path):
            raise KgenError(f"there is no file or folder {path}", "name manifests, folders or Kale scripts, or -")
        elif Path(path).suffix.lower() == ".ipynb":
            help = "move its cells into @step functions of a script for Kale's SDK, and import that"
            raise KgenError(f"{path} is a notebook, and import reads only scripts", help)
        else:
            _read_file(found, Path(path), named=True)
    return found


def _read_piped(found: Input, data: bytes) -> None:
    """An empty pipe most often means that the command before it failed."""
    try:
        content = files.decode(data, STANDARD_INPUT_NAME)
    except Invalid as invalid:
        found.problems += invalid.problems
        return
    objects, problems = read_manifests(content, STANDARD_INPUT_NAME)
    if not objects and _is_kale_script(content):
        raise KgenError("standard input holds a Kale script, and steps refer to their file", "name the file")
    if not objects and not problems:
        message, help = "there is nothing to import on standard input", "check the command before the pipe"
        problems = [error("import/nothing-found", Location(""), message, help)]
    found.add(objects, problems)


def _read_folder(found: Input, folder: Path, output: Path) -> None:
    real, written = folder.resolve(), output.resolve()
    own = written / "rendered" if written == real else written
    is_rendered = cache(lambda parent: (parent / index.NAME).is_file())
    for file in files_below(folder, (*MANIFEST_SUFFIXES, ".py")):
        between = file.parents[: len(file.parts) - len(folder.parts) - 1]
        if Path(os.path.realpath(file)).is_relative_to(own) and not real.is_relative_to(own):
            continue
        # Of kgen's own output, only cluster/ holds what is synced.
        if any(is_rendered(each.parent) and each.name != "cluster" for each in between):
            continue
        if _is_script(file) and (any(each.name == "site-packages" for each in between) or not _has_pipeline(file)):
            continue
        if file.stem == "kustomization":
            found.problems += _unbuilt_kustomization(file)
        _read_file(found, file, named=False)


def _read_file(found: Input, file: Path, *, named: bool) -> None:
    if (real := Path(os.path.realpath(file))) in found.files:
        return
    found.files.add(real)
    if _is_script(file):
        found.scripts.append(file)
    else:
        found.add(*(read_file(file) if named else read_found(file) or ([], [_left_out(file)])))


def _left_out(file: Path) -> Problem:
    name, folder = files.display(file), files.display(file.parent)
    if file.name == CHART:
        message = f"{folder} is a Helm chart, and its templates were left out"
        help = f"import what it renders: helm template {shlex.quote(folder)} | kgen import - -o FOLDER"
        return warning("import/chart-not-rendered", Location(name), message, help)
    message = f"{name} has no Kubernetes objects, and was left out"
    return note("import/file-left-out", Location(name), message, "nothing, if that is so")


def _is_script(file: Path) -> bool:
    return file.suffix.lower() == ".py"


def _has_pipeline(file: Path) -> bool:
    """The words are ASCII, so they are found whatever the encoding: UTF-16 only puts NULs between their letters."""
    try:
        return _is_kale_script(files.read_bytes(file).replace(b"\0", b"").decode("ascii", "ignore"))
    except Invalid:
        return True  # it is reported when it is read as a script


def _is_kale_script(content: str) -> bool:
    return "pipeline" in content and bool(_KALE_IMPORT.search(content))


def _unbuilt_kustomization(file: Path) -> list[Problem]:
    """One that only lists files that lie beside or below it gives the same objects as reading them."""
    try:
        documents, _ = parse(files.read_text(file), file.name, as_kubectl)
    except Invalid:
        return []  # it is reported when it is read as manifests
    fields = mapping(documents[0].data) if documents else {}
    if "spec" in fields:  # Flux's Kustomization, which is an object like any other
        return []
    listed = (Path(os.path.normpath(file.parent.absolute() / str(each))) for each in sequence(fields, "resources"))
    here = Path(os.path.abspath(file.parent))
    if not fields.keys() <= {"apiVersion", "kind", "metadata", "resources"}:
        message = "this kustomization changes its resources, and they were imported without its changes"
    elif not all(each.is_relative_to(here) and os.path.exists(each) for each in listed):
        message = "this kustomization takes resources from outside its folder, and import does not follow it there"
    else:
        return []
    help = f"import what it builds: kustomize build {shlex.quote(files.display(file.parent))} | kgen import - -o FOLDER"
    return [warning("import/kustomization-not-built", Location(files.display(file)), message, help)]
