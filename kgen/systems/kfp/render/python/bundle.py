"""The code that travels with a step: of its file and of the repository's modules, all that may matter to it."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from kgen.core.findings import At, Invalid, Location, Problem
from kgen.systems.kfp.render.python.effects import GIVEN
from kgen.systems.kfp.render.python.functions import PythonFile
from kgen.systems.kfp.render.python.imports import Import
from kgen.systems.kfp.render.python.locations import Locations
from kgen.systems.kfp.render.python.module import ALWAYS, Statement, library
from kgen.systems.kfp.render.python.releases import STANDARD
from kgen.systems.kfp.render.python.repository import INIT, Repository
from kgen.systems.kfp.render.python.scopes import EVERYTHING, dotted, root

# Python has these before it looks in any folder.
_BUILT_IN = {"__future__", "abc", "builtins", "codecs", "encodings", "io", "os", "site", "stat", "sys", "time"}


class Part:
    """What travels of one file."""

    def __init__(self, path: str, name: str, file: PythonFile) -> None:
        self.path, self.name, self.file, self.module = path, name, file, file.module
        self.taken: set[Statement] = set()
        self.run: set[Statement] = set()  # imports of the repository whose names are not needed
        self.wanted: set[str] = set()

    @property
    def statements(self) -> list[Statement]:
        return [each for each in self.module.statements if each in self.taken]

    def absolute(self, imported: Import) -> list[str]:
        """The parts of a module's full name. None of them where a relative import leaves its package."""
        name = imported.module.lstrip(".")
        if not (level := len(imported.module) - len(name)):
            return name.split(".")
        own = self.name.split(".")
        kept = len(own) + self.path.endswith(INIT) - level
        return [*own[:kept], *filter(None, name.split("."))] if kept > 0 else []

    def undefined(self) -> Iterator[tuple[str, Location]]:
        if "*" not in self.module.binders and EVERYTHING not in self.wanted:
            scopes = [each.scope for each in self.statements]
            known = GIVEN.union(*(scope.binds | scope.globals for scope in scopes), ["__path__"])
            reads = {name: node for scope in scopes for name, node in scope.reads.items() if name not in known}
            yield from ((name, self.file.at(node)) for name, node in reads.items())


class Bundle:
    """Modules that `is_installed` are not looked for in the repository."""

    def __init__(
        self, repository: Repository, path: str, function: str, at: At, is_installed: Callable[[str], bool]
    ) -> None:
        self.repository = repository
        self._at, self._is_installed = at, is_installed
        self.parts: dict[str, Part] = {}  # by path
        self.libraries: list[tuple[Import, Location]] = []  # the imports that are not of the repository
        self.broken: list[tuple[Import, Location]] = []  # those of a module that one of its packages lacks
        self.problems: list[Problem] = []  # of modules that cannot be read
        self._pending: list[tuple[Part, str]] = []
        file = repository.read(Path(path), self._at)
        home, names = self._home(path, file)
        self._roots = [*repository.above(home), os.path.join(repository.top, "src")]
        self._used = {home}
        self.main = self.parts[path] = Part(path, ".".join(names), file)
        # Under its own name, the file might hide a library, or not be found.
        self.alias = ""
        is_hiding = len(names) == 1 and (names[0] in STANDARD or is_installed(names[0]) or names[0] in _imported(file))
        if is_hiding or "." in names[-1] or repository.modules(home, names)[-1:] != [path]:
            self.alias = "step_" + re.sub(r"\W", "_", names[-1])
            self.main.name = ".".join([*names[:-1], self.alias])
        self._home_folder = home
        self._pending += [(self.main, function), (self.main, ALWAYS)]
        self._reach(home, names[:-1], [], wanted=False)
        while self._pending:
            self._want(*self._pending.pop())

    @property
    def roots(self) -> list[str]:
        """The folders that its modules are imported from."""
        return [folder for folder in dict.fromkeys(self._roots) if folder in self._used]

    def definition(self, part: Part, name: str) -> tuple[Part, str]:
        """Where a dotted name is bound, through any imports of the repository, and what it is called there."""
        seen = set()
        while (part, name) not in seen:
            seen.add((part, name))
            first, *rest = name.split(".")
            binders = part.module.binders.get(first, ())
            if len(binders) != 1 or not binders[0].alias:
                break
            words = [*_bound(part, binders[0]), *rest]
            folder = self._root_of(part, binders[0].imports[0])
            files = self.repository.modules(folder, words) if folder else []
            if not 0 < len(words) - len(files) <= len(rest) + 1 or not files or files[-1] not in self.parts:
                break
            part, name = self.parts[files[-1]], ".".join(words[len(files) :])
        return part, root(name)

    def assigned(self, part: Part, name: str) -> tuple[Part, ast.stmt] | None:
        """The one top-level statement that gives a name its value."""
        owner, own = self.definition(part, name)
        binders = owner.module.binders.get(own, ())
        is_whole = name.rpartition(".")[2] == own or "." not in name
        return (owner, binders[0].node) if is_whole and len(binders) == 1 and own not in owner.module.rebound else None

    def _home(self, path: str, file: PythonFile) -> tuple[str, list[str]]:
        """The folder from which the step's file is imported, and the parts of its name from there."""
        folder, filename = os.path.split(path)
        written = [each.module for statement in file.module.statements for each in statement.imports]
        depth = max((len(name) - len(name.lstrip(".")) for name in written), default=0)
        beside = (name for name in _imported(file) - STANDARD if any(self.repository.modules(folder, [name])))
        names = [] if filename == INIT else [filename.removesuffix(".py")]
        # One that imports its neighbours by bare names is run as a script.
        if (is_relative := depth > 0) or not names or not any(beside):
            for parent in self.repository.above(folder)[1:]:
                if depth <= 0 and INIT not in self.repository.names(folder):
                    break
                names.insert(0, os.path.basename(folder))
                folder, depth = parent, depth - 1
        if len(names) > 1 and not is_relative and self._is_installed(names[0]):
            return os.path.dirname(path), names[-1:]  # a part of its package would hide the installed one
        return folder, names or ["__init__"]

    def _want(self, part: Part, name: str) -> None:
        """Take the statements that have a dotted name, a library or ALWAYS as their reason."""
        if name in part.wanted:
            return
        part.wanted.add(name)
        module, (first, *rest) = part.module, name.split(".")
        if name == ALWAYS:
            self._start(part)
        elif name == EVERYTHING:
            self._pending += [(part, each) for each in module.binders]
        for statement in module.reasons.get(first, ()):
            self._take(part, statement)
            if statement.alias and first in statement.scope.binds:
                imported = statement.imports[0]
                if folder := self._root_of(part, imported):
                    # `import a.b` binds a, and used as a value that leads to b too.
                    path = part.absolute(imported) if imported.name or not rest else _bound(part, statement)
                    self._reach(folder, path, [imported.name, *rest])
                elif rest and not imported.name:
                    self._pending.append((part, library(imported.library, rest[0])))

    def _start(self, part: Part) -> None:
        """Importing a module of the repository runs it, whether or not the step uses it."""
        for statement in part.module.statements:
            if any(name.startswith("sys.path.") for name in statement.scope.uses):
                self._extend_roots(part, statement)
        for statement in part.module.statements:
            for imported in statement.imports:
                if imported.is_early and ((folder := self._root_of(part, imported)) or not imported.library):
                    words = [*part.absolute(imported), imported.name]
                    is_module = not folder or len(self.repository.modules(folder, words)) == len(words)
                    if statement.alias and imported.name not in ("", "*") and not is_module:
                        part.run.add(statement)
                        self._import(part, imported._replace(name=""), wanted=False)
                    else:
                        self._take(part, statement)

    def _extend_roots(self, part: Part, statement: Statement) -> None:
        locations = Locations(self, part, statement)
        for node in statement.nodes:
            if isinstance(node, ast.Call) and dotted(node) in ("sys.path.append", "sys.path.insert") and node.args:
                folder = os.path.normpath(os.path.join(os.path.dirname(self.main.path), locations.of(node.args[-1])))
                if self.repository.holds(folder):
                    self._roots.insert(0 if len(node.args) == 2 else len(self._roots), folder)

    def _take(self, part: Part, statement: Statement) -> None:
        if statement not in part.taken:
            part.taken.add(statement)
            scope = statement.scope
            self._pending += [(part, name) for name in sorted(scope.uses)]
            if scope.is_reflective:
                self._pending.append((part, EVERYTHING))
            if not statement.alias:  # a later `file = None` closes the file
                self._pending += [(part, name) for name in sorted(scope.binds)]
            for imported in statement.imports:
                self._import(part, imported, wanted=not statement.alias or imported.name == "*")

    def _import(self, part: Part, imported: Import, *, wanted: bool) -> None:
        self._pending.append((part, library(imported.library)))
        words, at = part.absolute(imported), part.file.at(imported.node)
        if folder := self._root_of(part, imported):
            self._reach(folder, words, [imported.name], wanted=wanted)
            if len(self.repository.modules(folder, words)) < len(words):
                self.broken.append((imported, at))
        else:
            (self.libraries if imported.library else self.broken).append((imported, at))

    def _reach(self, folder: str, module: list[str], names: list[str], *, wanted: bool = True) -> None:
        """Run each module on the way to `names`, a dotted name in `module`. If it is `wanted`, take it too."""
        words = [*module, *(name for name in names if name not in ("", "*"))]
        self._used.add(folder)
        for count, path in enumerate(self.repository.modules(folder, words), 1):
            if path and path not in self.parts:
                try:
                    self.parts[path] = Part(path, ".".join(words[:count]), self.repository.read(Path(path), self._at))
                except Invalid as invalid:
                    self.problems += invalid.problems
                    return
            if path and wanted and count >= len(module):
                self._pending.append((self.parts[path], ".".join(words[count:]) or EVERYTHING))
            if path:
                self._pending.append((self.parts[path], ALWAYS))

    def _root_of(self, part: Part, imported: Import) -> str | None:
        """The folder from which an import finds a module of the repository."""
        if not (words := part.absolute(imported)):
            return None
        if not imported.library:
            return str(Path(part.path).parents[part.name.count(".") + part.path.endswith(INIT)])
        if words[0] in _BUILT_IN or (self._is_installed(words[0]) and words[0] != root(self.main.name)):
            return None
        for folder in [self._home_folder] if words[0] in STANDARD else self._roots:
            # A library goes before a folder without __init__.py, so that counts only for a module that it has.
            files = self.repository.modules(folder, [*words, imported.name])
            if any(files) and not (self.alias and files[0] == self.main.path):
                return folder
        return None


def _bound(part: Part, statement: Statement) -> list[str]:
    """The parts of the full name of what an import binds."""
    imported, words = statement.imports[0], part.absolute(statement.imports[0])
    if imported.name:
        return [*words, imported.name]
    return words if statement.alias and statement.alias.asname else words[:1]


def _imported(file: PythonFile) -> set[str]:
    return {each.library for statement in file.module.statements for each in statement.imports} - {""}
