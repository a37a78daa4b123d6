"""A Python file as top-level statements, and the ones that a function needs."""

from __future__ import annotations

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from kgen.rendering.pipelines.python.scopes import Function, Hand, Scope, Views, bound_by, dotted, root, through

# Settings of the whole process, which matter to a step that never names the module.
_PROCESS_WIDE = (
    "os.environ",
    "os.putenv",
    "os.chdir",
    "os.umask",
    "locale.setlocale",
    "socket.setdefaulttimeout",
    "sys.path",
    "sys.set",
    "warnings.",
    "dotenv.",
    "logging.basicConfig",
    "logging.config",
)
_SHARED = ("os.environ", "sys.path", "logging.getLogger", "decimal.getcontext")
_GIVEN = {*dir(builtins), "__file__", "__builtins__", "__annotations__", "__class__", "__module__", "__qualname__"}
# Built-in names that star imports of numpy, math, os and the like replace.
_OFTEN_REPLACED = {"abs", "all", "any", "bool", "compile", "divmod", "max", "min", "open", "pow", "round", "sum"}
_FOR_EFFECT = re.compile(r"#\s*noqa(?!:)|#.*\bF401\b")
_ALWAYS = ""  # as a name: what every step needs


class Statement(NamedTuple):
    """A top-level statement. An import counts as one for each name."""

    node: ast.stmt
    scope: Scope
    alias: ast.alias | None = None

    @property
    def needs(self) -> set[str]:
        return {name for scope in self.scope.all() for name in (*scope.reads, *scope.hints)}


class Extract(NamedTuple):
    """What a step takes along."""

    source: str
    nodes: list[ast.stmt]
    undefined: list[ast.Name]


class Module:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self.lines = text.split("\n")
        self.statements: list[Statement] = []
        self.origins = dict(_imported(tree.body))  # a name that an import binds, to what it is: np is numpy
        self.binders: dict[str, list[int]] = defaultdict(list)
        for node in tree.body:
            self._add(node)
        self.views: Views = {name: wholes for each in self.statements for name, wholes in each.scope.views.items()}
        self.lists_subclasses = "__subclasses__" in text
        self.setters: dict[str, list[int]] = defaultdict(list)
        for index, statement in enumerate(self.statements):
            for name in self._set_up_by(statement):
                self.setters[name].append(index)

    def origin(self, name: str) -> str:
        """A dotted name as its library spells it. Empty for one that no import binds."""
        first, dot, rest = name.partition(".")
        return self.origins[first] + dot + rest if first in self.origins else ""

    def is_kale(self, node: ast.expr) -> bool:
        return root(self.origin(dotted(node))) == "kale"

    def extract(self, function: str) -> Extract:
        taken = self._closure(function)
        statements = [self.statements[index] for index in sorted(taken)]
        reads = {name: node for each in statements for scope in each.scope.all() for name, node in scope.reads.items()}
        assigned = {name for each in statements for scope in each.scope.all() for name in scope.globals}
        unbound = reads.keys() - self.binders.keys() - assigned
        undefined = [reads[name] for name in sorted(unbound - _GIVEN)]
        if "*" in self.binders and (undefined or unbound & _OFTEN_REPLACED):
            statements = [self.statements[index] for index in sorted(self._closure(function, "*"))]
            undefined = []
        pieces = [(node, [each.alias for each in same if each.alias]) for node, same in groupby(statements, _node)]
        nodes = [_narrowed(node, aliases) for node, aliases in pieces]
        return Extract(_join([self._text(node) for node in nodes]), nodes, undefined)

    def _add(self, node: ast.stmt) -> None:
        if isinstance(node, ast.If) and _is_main_test(node.test):
            if node.orelse:
                self._append(Statement(node, Scope(node.orelse)))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if root(_origin(node, alias)) != "kale":
                    self._append(Statement(node, Scope([alias]), alias))
        elif isinstance(node, Function) and any(map(self.is_kale, node.decorator_list)):
            written = node.decorator_list
            node.decorator_list = [decorator for decorator in written if not self.is_kale(decorator)]
            self._append(Statement(node, Scope([node])))
            node.decorator_list = written
        else:
            self._append(Statement(node, Scope([node])))

    def _append(self, statement: Statement) -> None:
        for name in statement.scope.binds:
            self.binders[name].append(len(self.statements))
        self.statements.append(statement)

    def _closure(self, function: str, *more: str) -> set[int]:
        """The statements that bind or set up the function, the names that those need, and so on."""
        taken: set[int] = set()
        seen: set[str] = set()
        pending = [function, _ALWAYS, *more]
        while pending:
            name = pending.pop()
            if name in seen:
                continue
            seen.add(name)
            # A line that tries the step out is not part of it.
            setters = [i for i in self.setters.get(name, ()) if function not in self._reached(self.statements[i])]
            for index in {*self.binders.get(name, ()), *setters} - taken:
                taken.add(index)
                pending += self.statements[index].needs
                pending += [_package(each) for scope in self.statements[index].scope.all() for each in scope.libraries]
            if name in self.origins:
                pending.append(_package(self.origins[name]))
        return taken

    def _bodies(self, name: str) -> list[Scope]:
        """The code that calling a name of this file may run."""
        owners = (self.statements[index].scope for index in self.binders.get(name, ()))
        return [scope for owner in owners for inner in owner.inner for scope in inner.all()]

    def _reached(self, statement: Statement) -> set[str]:
        """The names that are called, at any depth, when a statement runs."""
        reached: set[str] = set()
        pending = list(statement.scope.calls)
        if isinstance(statement.node, ast.ClassDef):
            pending += filter(self._registers_subclasses, self._ancestors(statement.node))
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                pending += [called for scope in self._bodies(name) for called in scope.calls]
        return reached

    def _binding(self, name: str) -> Iterator[Statement]:
        return (self.statements[index] for index in self.binders.get(name, ()))

    def _classes(self, name: str) -> list[ast.ClassDef]:
        return [each.node for each in self._binding(name) if isinstance(each.node, ast.ClassDef)]

    def _ancestors(self, node: ast.ClassDef) -> set[str]:
        """The classes of this file that a class derives from, and their metaclasses."""
        found: set[str] = set()
        pending = [node]
        while pending:
            each = pending.pop()
            for name in {*map(dotted, each.bases), *(dotted(keyword.value) for keyword in each.keywords)} - found:
                if classes := self._classes(name):
                    found.add(name)
                    pending += classes
        return found

    def _registers_subclasses(self, name: str) -> bool:
        return any(
            any(isinstance(member, Function) and member.name == "__init_subclass__" for member in node.body)
            or any(dotted(base) in ("type", "ABCMeta", "abc.ABCMeta") for base in node.bases)
            for node in self._classes(name)
        )

    def _is_registry(self, decorator: str) -> bool:
        """Whether it is an object of one of this file's classes, or its method, which changes that object."""
        name, _, method = decorator.partition(".")
        made = [dotted(each.node.value) for each in self._binding(name) if isinstance(each.node, ast.Assign)]
        members = [member for kind in made for node in self._classes(kind) for member in node.body]
        called = [each for each in members if isinstance(each, Function) and each.name == (method or "__call__")]
        return any(body.changed_parameters for body in Scope(called).inner)

    def _set_up_by(self, statement: Statement) -> set[str]:
        """The names whose values a statement changes without binding them."""
        node, scope, alias = statement
        if alias:
            return self._set_up_by_import(node, alias)
        bodies = [body for name in self._reached(statement) for body in self._bodies(name)]
        changed = {name for each in (scope, *bodies) for name in each.changes}
        changed |= {name for name in scope.commands if not _prints(name)}
        changed |= {name for body in bodies for name in body.globals}
        changed -= {name for name in scope.commands if "." not in name and name not in self.origins}
        changed |= self._changed_indirectly(scope, bodies, changed)
        changed |= set(filter(self._is_registry, map(dotted, getattr(node, "decorator_list", ()))))
        if self.lists_subclasses and isinstance(node, ast.ClassDef):
            changed |= self._ancestors(node)
        if scope.commands:
            changed |= {name for body in bodies for name in body.commands if root(name) in self.origins}
            changed |= {hand.name for hand in scope.hands if hand.for_effect and self._may_change(hand.callee)}
        elif scope.binds:
            # `data = np.load(...)` and `@torch.jit.script` use a library, and do not set it up.
            changed = {name for name in changed if root(name) not in self.origins or self._target(name) == _ALWAYS}
        return {self._target(name) for name in changed if name}

    def _set_up_by_import(self, node: ast.stmt, alias: ast.alias) -> set[str]:
        origin = _origin(node, alias)
        if root(origin) == "__future__":
            return {_ALWAYS}
        if alias.name.rpartition(".")[2].startswith("enable_"):  # as in sklearn.experimental
            return {_package(origin)}
        marked = _FOR_EFFECT.search(self.lines[alias.lineno - 1])
        return {_ALWAYS} if marked and not any(bound_by(alias) in each.needs for each in self.statements) else set()

    def _changed_indirectly(self, scope: Scope, bodies: list[Scope], changed: set[str]) -> set[str]:
        """What a statement changes by giving it to a function of this file, or by way of another name for it."""
        found = {hand.name for each in (scope, *bodies) for hand in each.hands if self._is_changed(hand)}
        found |= {name for each in (scope, *bodies) for name in each.changes_through}
        found |= through(self.views, {name for name in changed | found if root(name) not in scope.binds})
        # What a library hands out is the caller's own, with a few exceptions.
        shared = {name for name in through(self.views, scope.changes) if self.origin(name) in _SHARED}
        return {name for name in found if root(name) not in self.origins} | shared

    def _may_change(self, callee: str) -> bool:
        """Whether a call may change its arguments, where that is not known for each."""
        if bodies := self._bodies(callee):
            return bool(self._classes(callee)) and any(body.changed_parameters for body in bodies)
        return not _prints(callee)

    def _is_changed(self, hand: Hand) -> bool:
        """Whether a function of this file changes what it is given, or has another do so."""
        pending, seen = [hand], set()
        while pending:
            seen.add(hand := pending.pop())
            for node, scope, _ in self._binding(hand.callee):
                if isinstance(node, Function):
                    body, name = scope.inner[0], _parameter(node.args, hand.slot)
                    if name in body.changed_parameters:
                        return True
                    pending += [each for each in body.passed_on - seen if root(each.name) == name]
        return False

    def _target(self, name: str) -> str:
        """Whose set-up a change to a dotted name is. For an import, the whole package's: plt is in matplotlib."""
        if not (origin := self.origin(name)):
            return root(name)
        return _ALWAYS if origin.startswith(_PROCESS_WIDE) else _package(origin)

    def _text(self, node: ast.stmt) -> str:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = ", ".join(alias.name + (f" as {alias.asname}" if alias.asname else "") for alias in node.names)
            start = f"from {'.' * node.level}{node.module or ''} " if isinstance(node, ast.ImportFrom) else ""
            return f"{start}import {names}"
        if isinstance(node, ast.If) and _is_main_test(node.test):
            rest = node.orelse[0]
            start_line = next(n for n in range(rest.lineno, 0, -1) if self.lines[n - 1].startswith(("else", "elif")))
            return "if False:\n    pass\n" + self._slice(start_line, 0, node)
        decorators = getattr(node, "decorator_list", [])
        starts = [*(self._at_sign(decorator) for decorator in decorators), node.lineno]
        kept = (self.lines[starts[i] - 1 : starts[i + 1] - 1] for i, d in enumerate(decorators) if not self.is_kale(d))
        return "\n".join([*(line for lines in kept for line in lines), self._slice(node.lineno, node.col_offset, node)])

    def _at_sign(self, decorator: ast.expr) -> int:
        return next(n for n in range(decorator.lineno, 0, -1) if self.lines[n - 1].lstrip().startswith("@"))

    def _slice(self, line: int, column: int, end: ast.stmt) -> str:
        """The text from a position to a statement's end. Columns count UTF-8 bytes."""
        lines = self.lines[line - 1 : end.end_lineno]
        lines[-1] = lines[-1].encode()[: end.end_col_offset].decode()
        lines[0] = lines[0].encode()[column:].decode()
        return "\n".join(lines)


def _node(statement: Statement) -> ast.stmt:
    return statement.node


def _prints(callee: str) -> bool:
    return callee.rpartition(".")[2] in ("print", "pprint", "debug", "info", "warning")


def _parameter(arguments: ast.arguments, slot: int | str) -> str:
    """The one that takes an argument at this position, or of this keyword."""
    if isinstance(slot, str):
        return slot
    ordered = [*arguments.posonlyargs, *arguments.args]
    return ordered[slot].arg if slot < len(ordered) else getattr(arguments.vararg, "arg", "")


def _narrowed(node: ast.stmt, aliases: list[ast.alias]) -> ast.stmt:
    """An import of just these names. Any other statement as it is."""
    if isinstance(node, ast.ImportFrom):
        return ast.copy_location(ast.ImportFrom(node.module, aliases, node.level), node)
    return ast.copy_location(ast.Import(aliases), node) if aliases else node


def _join(texts: list[str]) -> str:
    return "\n".join(f"\n{text}" if "\n" in text else text for text in texts).lstrip("\n") + "\n"


def _package(origin: str) -> str:
    """A library as a name in the closure, spelt so that no variable has it."""
    return f"import {root(origin)}"


def _origin(node: ast.stmt, alias: ast.alias) -> str:
    if isinstance(node, ast.ImportFrom):
        return f"{'.' * node.level}{node.module or ''}.{alias.name}"
    return alias.name if alias.asname else root(alias.name)


def top_level(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Statements, with those in their if, try and with blocks, but not those in functions and classes."""
    for node in nodes:
        if isinstance(node, ast.If) and _is_main_test(node.test):
            yield from top_level(node.orelse)
        elif not isinstance(node, ast.expr):
            yield node
            if not isinstance(node, Function | ast.ClassDef):
                yield from top_level(ast.iter_child_nodes(node))


def _imported(body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    for node in top_level(body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if alias.name == "*" and root(_origin(node, alias)) == "kale":
                    yield from ((name, f"kale.sdk.{name}") for name in ("step", "pipeline"))
                else:
                    yield bound_by(alias), _origin(node, alias)


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.BoolOp(op=ast.And(), values=values):
            return any(map(_is_main_test, values))
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            sides = {getattr(side, "id", None) or getattr(side, "value", None) for side in (left, right)}
            return sides == {"__name__", "__main__"}
    return False
