"""Files, folders and standard input, as objects and scripts."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from kgen.core.findings import Invalid, KgenError, Location, Problem, error, note, warning
from kgen.core.objects import Json, Object, text
from kgen.output import index
from kgen.output.emit import emit
from kgen.source import files
from kgen.source.kustomize.build import build
from kgen.source.kustomize.folders import sort_out
from kgen.source.kustomize.inputs import Kustomization
from kgen.source.manifests import KUSTOMIZATIONS, MANIFEST_SUFFIXES, is_empty_list, read_manifests
from kgen.source.targets import (
    CHART,
    STANDARD_INPUT,
    STANDARD_INPUT_NAME,
    files_below,
    note_unlisted,
    read_file,
    read_found,
)
from kgen.systems.kueue.render import configuration

_KALE_IMPORT = re.compile(r"\b(?:from|import)[ \t]+kale\b")
_HOOK = "helm.sh/hook"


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
            elif (hook := text(obj.body, "metadata", "annotations", _HOOK)) not in ("", "crd-install"):
                self.problems.append(_hook_left_out(obj, hook))
            else:
                self.objects.append(obj)
        self.problems += problems


def read_paths(paths: Sequence[str], output: Path, standard_input: bytes = b"") -> Input:
    """`-` stands for `standard_input`. An earlier import in `output` is not read as part of a folder above it."""
    found, named = Input(), set()
    groups: dict[str, list[Path]] = {}
    for path in paths:
        if path == STANDARD_INPUT:
            groups[path] = []
        elif os.path.isdir(path):
            groups[path] = list(_files_in(Path(path), output))
        elif not os.path.exists(path):
            raise KgenError(f"there is no file or folder {path}", "name manifests, folders or Kale scripts, or -")
        elif Path(path).suffix.lower() == ".ipynb":
            help = "move its cells into @step functions of a script for Kale's SDK, and import that"
            raise KgenError(f"{path} is a notebook, and import reads only scripts", help)
        else:
            groups[path] = [Path(path)]
            named.add(Path(path))
    manifests = ([file for file in group if not _is_script(file)] for group in groups.values())
    kustomizations, plain, unlisted = sort_out(manifests, files.read_bytes)
    found.problems += [note_unlisted(file, others, "imported") for file, others in unlisted.items()]
    built, wanted = {each.folder: each for each in kustomizations}, set(plain)
    for path, group in groups.items():  # in order, since the later of two versions of an object counts
        if path == STANDARD_INPUT:
            _read_piped(found, standard_input)
        for file in group:
            if file in wanted or _is_script(file):
                _read_file(found, file, named=file in named)
            elif file.name in KUSTOMIZATIONS and (kustomization := built.pop(file.parent.resolve(), None)):
                found.files.update(kustomization.files)
                found.add(*(([], [_not_built(kustomization)]) if kustomization.obstacles else build(kustomization)))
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
    if not objects and not problems and not is_empty_list(content):
        message, help = "there is nothing to import on standard input", "check the command before the pipe"
        problems = [error("import/nothing-found", Location(""), message, help)]
    found.add(objects, problems)


def _files_in(folder: Path, output: Path) -> Iterator[Path]:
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
        yield file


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


def _not_built(kustomization: Kustomization) -> Problem:
    at, obstacle = kustomization.obstacles[0]
    message = f"{files.display(kustomization.folder)} was left out: its build {obstacle}"
    help = f"import what it builds: {kustomization.command} | kgen import - -o FOLDER"
    return warning("import/kustomization-not-built", at, message, help)


def _hook_left_out(obj: Object, hook: str) -> Problem:
    """A release is whole without its tests, and perhaps not without its other hooks."""
    at = obj.at("metadata", "annotations", _HOOK) if obj.source else Location(str(obj.identity))
    if all(event.strip().startswith("test") for event in hook.split(",")):
        return note("import/helm-hook", at, f"{obj.identity} is a Helm test, and was left out", "nothing")
    message = f"{obj.identity} is a Helm hook ({hook}), and was left out"
    help = f"if the release needs it, add it under `manifests`, without {_HOOK} if it is to stay in the cluster"
    return warning("import/helm-hook", at, message, help)
