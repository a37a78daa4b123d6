"""All that a kustomization takes in: its files, and what it would need the network or another program for."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from kgen.core.findings import At, Invalid, Location, Place, Problem, error
from kgen.core.objects import mapping, text
from kgen.source import limits
from kgen.source.files import check_size, decode, display
from kgen.source.manifests import KUSTOMIZATIONS, KUSTOMIZE_API
from kgen.source.parser import Document, parse
from kgen.source.scalars import as_kubectl

Read = Callable[[Path, At], bytes]

# The keys of a kustomization and of a built-in plugin's configuration, in lower case, as Kustomize takes any.
_RESOURCES = ("resources", "bases", "components")
_PLUGINS = ("generators", "transformers", "validators")
_PATCHES = ("patches", "patchesjson6902", "patchesstrategicmerge")
_HELM = ("helmcharts", "helmchartinflationgenerator")
_FILES = ("crds", "configurations", "path", "paths", "targetfilepath", "files", "envs", "env")
_HOLDERS = ("openapi", "replacements", "configmapgenerator", "secretgenerator")
_REMOTE = re.compile(r"(git::)?((ssh|https?|file)://|[a-z][a-z0-9-]*@[^/:]+[/:]|github\.com[/:])", re.IGNORECASE)
_CHART, _PLUGIN = "inflates a Helm chart", "runs a plugin"
_FLAGS = {_CHART: "--enable-helm", _PLUGIN: "--enable-alpha-plugins"}


class Kustomization:
    """One folder's build, before it is run. Paths are real ones."""

    def __init__(self, file: Path, read: Read, at: At | None) -> None:
        self.name = display(file)
        self.folder = Path(os.path.realpath(file.parent))
        self.folders: dict[Path, bool] = {}  # its own and its bases', and whether each has been walked to its end
        self.files: dict[Path, bytes] = {}
        self.links: dict[Path, Path] = {}  # the symlinks on the way to them
        self.written: list[Path] = []  # those of the files that hold objects or patches
        self.layers: list[Document] = []  # the kustomizations, a base before its overlay
        self.patches: list[tuple[Place, Path | None]] = []  # in order: where each is listed, and its file if it has one
        self.obstacles: list[tuple[Place, str]] = []  # what it does that committed files alone do not settle
        self.problems: list[Problem] = []
        self._read = read
        self._documents: dict[Path, tuple[list[Document], list[Problem]]] = {}
        self._enter(self.folder, at or Location(self.name), None)
        real = Path(os.path.realpath(file))
        own = self.parsed(real)[0] if real in self.files else []
        self.fields = mapping(own[0].data) if own else {}

    @property
    def is_component(self) -> bool:
        return self.fields.get("kind") == "Component"

    @property
    def is_an_object(self) -> bool:
        """Flux's Kustomization often has the same file name."""
        return not (text(self.fields, "apiVersion") or KUSTOMIZE_API).startswith(KUSTOMIZE_API)

    @property
    def command(self) -> str:
        """How the user would build it."""
        obstacles = {what for _, what in self.obstacles}
        flags = [flag for what, flag in _FLAGS.items() if what in obstacles]
        return shlex.join(["kustomize", "build", *flags, display(self.folder)])

    def parsed(self, file: Path) -> tuple[list[Document], list[Problem]]:
        if file not in self._documents:
            try:
                self._documents[file] = parse(decode(self.files[file], display(file)), display(file), as_kubectl)
            except Invalid as invalid:
                self._documents[file] = [], list(invalid.problems)
        return self._documents[file]

    def _enter(self, folder: Path, at: At, plugins_of: Path | None) -> None:
        """With `plugins_of`, what the folder builds configures plugins, which run in that other folder."""
        if folder in self.folders:
            if not self.folders[folder]:
                message = f"the kustomization of {display(folder)} takes in itself"
                self.problems.append(error("input/kustomize-failed", at, message, "remove one link"))
            return
        self.folders[folder] = False
        present = [folder / name for name in KUSTOMIZATIONS if os.path.lexists(folder / name)]
        if not present:
            message, help = f"{display(folder)} has no kustomization.yaml", "add one, or list the folder's files"
            self.problems.append(error("input/kustomize-failed", at, message, help))
        for file in filter(None, [self._take(each, at) for each in present]):
            documents, problems = self.parsed(file)
            self.problems += problems
            for document in documents[:1]:
                self._walk(Place((), document), document.data, folder, plugins_of)
                self.layers.append(document)
        self.folders[folder] = True

    def _walk(self, at: Place, fields: Any, folder: Path, plugins_of: Path | None = None) -> None:
        for written in sorted(mapping(fields), key=lambda key: key.lower() not in _RESOURCES):
            key = written.lower()
            for place, item in _items(at / written, fields[written]):
                if key in _HELM:
                    self.obstacles.append((place, _CHART))
                elif not isinstance(item, str):
                    if key in _PATCHES:
                        self._patch(text(item, "path"), place, folder)
                    elif key in _HOLDERS:
                        self._walk(place, item, folder)
                elif key in _PLUGINS and _is_inline(item):
                    self._inline_plugins(item, place, folder)
                elif key in _RESOURCES + _PLUGINS:
                    self._resource(item, place, folder, folder if key in _PLUGINS else plugins_of)
                elif key in _PATCHES:
                    self._patch(item, place, folder)
                elif key in _FILES:
                    self._follow(item.partition("=")[2] or item if key == "files" else item, place, folder)

    def _patch(self, name: str, at: Place, folder: Path) -> None:
        self.patches.append((at, self._yaml(name, at, folder)))

    def _resource(self, name: str, at: Place, folder: Path, plugins_of: Path | None) -> None:
        if not _REMOTE.match(name) and os.path.isdir(path := Path(os.path.normpath(folder / name))):
            self._enter(self._real(path), at, plugins_of)
        elif (file := self._yaml(name, at, folder)) and plugins_of:
            for document in self.parsed(file)[0]:
                self._plugin(Place((), document), document.data, plugins_of)

    def _yaml(self, name: str, at: Place, folder: Path) -> Path | None:
        """Kustomize gets it as kgen's text. In UTF-16 or with bare CRs it would miss all but the first document."""
        if file := self._follow(name, at, folder):
            try:
                self.files[file] = decode(self.files[file], display(file)).encode()
                self.written.append(file)
            except Invalid as invalid:
                self.problems += invalid.problems
        return file

    def _inline_plugins(self, content: str, at: Place, folder: Path) -> None:
        try:
            documents, _ = parse(content, self.name, as_kubectl)
        except Invalid:
            return  # Kustomize reports it
        for document in documents:
            self._plugin(at, document.data, folder)

    def _plugin(self, at: Place, fields: Any, folder: Path) -> None:
        if text(fields, "kind") == "HelmChartInflationGenerator":
            self.obstacles.append((at, _CHART))
        elif text(fields, "apiVersion") != "builtin":
            self.obstacles.append((at, _PLUGIN))
        else:
            self._walk(at, fields, folder)

    def _follow(self, name: str, at: Place, folder: Path) -> Path | None:
        if _REMOTE.match(name):
            self.obstacles.append((at, "takes something from another repository or a URL"))
        elif name and not _is_inline(name):
            return self._take(Path(os.path.normpath(folder / name)), at)
        return None

    def _take(self, file: Path, at: At) -> Path | None:
        try:
            data = self._read(file, at)
            check_size(data, display(file), limits.FILE_BYTES)
        except Invalid as invalid:
            self.problems += invalid.problems
            return None
        self.files[real := self._real(file)] = data
        return real

    def _real(self, path: Path) -> Path:
        if (real := Path(os.path.realpath(path))) != path:
            self.links[path] = real
        return real


def _items(at: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, list):
        yield from ((at / index, item) for index, item in enumerate(value) if item is not None)
    elif value is not None:
        yield at, value


def _is_inline(value: str) -> bool:
    return "\n" in value or value.startswith("{")
