"""From the arguments of `kgen check` to environments and plain manifests."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kgen.findings import Invalid, KgenError, Problem, note
from kgen.objects import Object, mapping
from kgen.source.discovery import Environment, all_environments, config_file, find, lookup
from kgen.source.files import decode, display, read_text
from kgen.source.layers import Source
from kgen.source.manifests import manifest_files, read_manifests
from kgen.source.parser import Document
from kgen.words import suggest

STANDARD_INPUT = "-"
STANDARD_INPUT_NAME = "<stdin>"
_KGEN_API = re.compile(r"""(^|\A\s*\{[^{]*?)["']?apiVersion["']?\s*:\s*["']?kgen/""", re.MULTILINE)
_EXTENDS = re.compile(r"^extends:", re.MULTILINE)
_KIND = re.compile(r"^kind:", re.MULTILINE)


class Targets(NamedTuple):
    environments: list[Environment]
    named: list[Path]  # files of manifests
    found: list[Path]  # files met in folders, which may be any YAML
    standard_input: bool


def find_targets(arguments: Sequence[str]) -> Targets:
    """With no argument, every environment."""
    if not arguments:
        return Targets(find([]), [], [], False)
    targets = Targets([], [], [], STANDARD_INPUT in arguments)
    for argument in arguments:
        path = Path(argument)
        if argument == STANDARD_INPUT:
            continue
        if os.path.exists(path) and not os.path.isdir(path) and not _is_environment(path):
            targets.named.append(path)
        elif os.path.isdir(path) and not config_file(path) and (files := manifest_files(path)):
            _add_folder(targets, files)
        else:
            targets.environments.append(lookup(argument) or _missing(argument))
    environments = {os.path.realpath(each.file): each for each in targets.environments}
    return targets._replace(environments=list(environments.values()))


def read_plain(targets: Targets, piped: bytes | None) -> tuple[list[Object], list[Problem]]:
    """The objects of all the plain manifests. `piped` is what standard input held."""
    results = [] if piped is None else [_read_piped(piped)]
    named = set(targets.named)
    for file in {os.path.realpath(file): file for file in targets.found + targets.named}.values():
        objects, problems = _read_file(file)
        if file not in named and not objects and problems and all(map(_is_other_yaml, problems)):
            message = f"{display(file)} was not checked: it holds no Kubernetes object"
            help = "if it should, give it apiVersion and kind"
            problems = [note("input/not-an-object", problems[0].at, message, help)]
        results.append((objects, problems))
    return [obj for objects, _ in results for obj in objects], [each for _, problems in results for each in problems]


def _read_file(file: Path) -> tuple[list[Object], list[Problem]]:
    try:
        # A pipe, as `<(helm template .)` gives, is no regular file.
        content = decode(file.read_bytes(), display(file)) if file.is_fifo() else read_text(file)
    except Invalid as invalid:
        return [], list(invalid.problems)
    return read_manifests(content, display(file))


def _read_piped(data: bytes) -> tuple[list[Object], list[Problem]]:
    try:
        content = decode(data, STANDARD_INPUT_NAME)
    except Invalid as invalid:
        return [], list(invalid.problems)
    if _is_environment_text(content):
        raise KgenError("standard input holds a kgen.yaml, whose paths are relative to its file", "name the file")
    objects, problems = read_manifests(content, STANDARD_INPUT_NAME)
    if not objects and not problems:
        raise KgenError("standard input holds no manifests", "check that the command before the pipe succeeds")
    return objects, problems


def _is_other_yaml(problem: Problem) -> bool:
    """Whether a document is a Chart.yaml or, like Helm's values, has neither apiVersion nor kind."""
    document = getattr(problem.at, "source", None)
    if problem.code != "input/not-an-object" or not isinstance(document, Document):
        return False
    keys = {key.lower() for key in mapping(document.data)}
    return keys.isdisjoint({"apiversion", "kind"}) or Path(document.name).name == "Chart.yaml"


def _is_environment_text(content: str) -> bool:
    """Read by pattern, so that a file with a syntax error is still told apart."""
    return bool(_KGEN_API.search(content) or (_EXTENDS.search(content) and not _KIND.search(content)))


def _is_environment(file: Path) -> bool:
    try:
        return file.name in ("kgen.yaml", "kgen.yml") or _is_environment_text(read_text(file))
    except Invalid:
        return False  # it is reported when it is read as manifests


def _add_folder(targets: Targets, files: list[Path]) -> None:
    """What lies in an environment's folder is that environment's, and a file that another extends is only a base."""
    folders = {folder for folder in {file.parent for file in files} if config_file(folder)}
    environments = []
    for file in files:
        if file.parent in folders and file == config_file(file.parent):
            environments.append(Environment.at(file))
        elif not folders.isdisjoint(file.parents) or _is_schema(file):
            continue
        elif _is_environment(file):
            environments.append(Environment.at(file))
        else:
            targets.found.append(file)
    bases = {base for environment in environments for base in _bases(environment)}
    targets.environments.extend(
        each for each in environments if each.folder in folders or each.file.resolve() not in bases
    )


def _is_schema(file: Path) -> bool:
    return file.suffix == ".json" and "schemas" in file.parts[-3:-1]


def _bases(environment: Environment) -> list[Path]:
    try:
        return [layer.path.resolve() for layer in Source(environment).layers[:-1]]
    except Invalid:
        return []


def _missing(argument: str) -> Environment:
    if os.path.isdir(argument):
        raise KgenError(f"{argument} has no kgen.yaml and no manifests", "manifests end in .yaml, .yml or .json")
    names = [environment.name for environment in all_environments()]
    help = suggest(Path(argument).name, names, "name a file or a folder, or - for standard input")
    raise KgenError(f"there is no environment, file or folder {argument}", help)
