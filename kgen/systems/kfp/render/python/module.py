"""A Python file as top-level statements, each with the reasons that a step may have to take it."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import cached_property

from kgen.systems.kfp.render.python.effects import Effects
from kgen.systems.kfp.render.python.imports import Import, imports, of_alias
from kgen.systems.kfp.render.python.scopes import Function, Scope, bound_by, dotted, root, within

ALWAYS = ""  # as a reason: every step takes it
_MARKED = re.compile(r"#\s*noqa(?!:)|#.*\b(?:F401|unused-import|W0611)\b")


class Statement:
    """An import counts as one for each name, its `alias`. `code` is what runs of it: none of Kale's, or of __main__."""

    def __init__(self, node: ast.stmt, code: Iterable[ast.AST], alias: ast.alias | None = None) -> None:
        self.node, self.code, self.alias = node, list(code), alias
        self.scope = Scope(self.code)
        self.imports: list[Import] = []

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(within(self.code))


class Module:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self.lines = text.split("\n")
        self.origins = dict(_imported(tree.body))  # a name that an import binds, to what it is: np is numpy
        self.statements = [statement for node in tree.body for statement in self._split(node)]
        if ast.get_docstring(tree, clean=False) is not None:
            self.statements[0].scope.binds.add("__doc__")
        self.rebound = {name for each in self.statements for name in each.scope.globals}
        self.binders: dict[str, list[Statement]] = defaultdict(list)
        self.reasons: dict[str, list[Statement]] = defaultdict(list)  # by a name, a `library`, or ALWAYS
        effects, used = Effects(self.origin, self.rebound), {root(n) for s in self.statements for n in s.scope.uses}
        for each in self.statements:
            libraries = effects.judge(each.node, each.scope)
            reasons = [ALWAYS] if libraries is None else [*map(library, libraries), *self._for_effect(each, used)]
            for name in each.scope.binds:
                self.binders[name].append(each)
            for reason in (*each.scope.binds, *reasons):
                self.reasons[reason].append(each)

    def origin(self, name: str) -> str:
        """A dotted name as its library spells it. Empty for one that no import binds."""
        first, dot, rest = name.partition(".")
        return self.origins[first] + dot + rest if first in self.origins else ""

    def is_kale(self, node: ast.expr) -> bool:
        return root(self.origin(dotted(node))) == "kale"

    def source(self, taken: Collection[Statement], run: Collection[Statement]) -> str:
        """The text of the statements `taken`. Those of `run` are imports of which only the effects are wanted."""
        texts, done = [], {each.node for each in taken}
        for each in self.statements:
            if each in taken:
                texts.append(self.text(each))
            elif each in run and each.node not in done:
                done.add(each.node)
                texts.append(f"from {each.imports[0].module} import __name__ as _kgen")
        return "".join(f"\n{text}\n" if "\n" in text else f"{text}\n" for text in texts).lstrip("\n")

    def text(self, statement: Statement) -> str:
        node, alias = statement.node, statement.alias
        if alias:
            start = f"from {statement.imports[0].module} " if isinstance(node, ast.ImportFrom) else ""
            return f"{start}import {alias.name}" + (f" as {alias.asname}" if alias.asname else "")
        if isinstance(node, ast.If) and _is_main_test(node.test):
            return "if False:\n    pass\n" + self._slice(self._above(node.orelse[0], "else", "elif"), 0, node)
        decorators = getattr(node, "decorator_list", [])
        starts = [*(self._above(decorator, "@") for decorator in decorators), node.lineno]
        kept = (self.lines[starts[i] - 1 : starts[i + 1] - 1] for i, d in enumerate(decorators) if not self.is_kale(d))
        return "\n".join([*(line for lines in kept for line in lines), self._slice(node.lineno, node.col_offset, node)])

    def _split(self, node: ast.stmt) -> Iterator[Statement]:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if (imported := of_alias(node, alias)).library != "kale":
                    statement = Statement(node, [alias], alias)
                    statement.imports = [imported]
                    yield statement
            return
        code: list[ast.stmt] = [node]
        if isinstance(node, ast.If) and _is_main_test(node.test):
            code = node.orelse
        elif isinstance(node, Function) and any(map(self.is_kale, node.decorator_list)):
            code = [bare := copy(node)]
            bare.decorator_list = [each for each in node.decorator_list if not self.is_kale(each)]
        if code:
            statement = Statement(node, code)
            if any("import" in line for line in self.lines[node.lineno - 1 : node.end_lineno]):
                statement.imports = list(imports(code))
            yield statement

    def _for_effect(self, statement: Statement, used: set[str]) -> Iterator[str]:
        """Why an import of a library may matter to a step that does not use its name."""
        for each in statement.imports if statement.alias else ():
            if "." in each.origin:  # after it, `sklearn.svm` works with `import sklearn`
                yield library(*each.origin.split(".")[:2])
            if each.origin.rpartition(".")[2].startswith("enable_"):  # as in sklearn.experimental
                yield library(each.library)
            line = self.lines[getattr(statement.alias, "lineno", 0) - 1] + self.lines[statement.node.lineno - 1]
            if each.library == "__future__" or (_MARKED.search(line) and used.isdisjoint(statement.scope.binds)):
                yield ALWAYS

    def _above(self, node: ast.stmt | ast.expr, *starts: str) -> int:
        """The number of the nearest line, from the node's own upwards, that starts so."""
        return next(n for n in range(node.lineno, 0, -1) if self.lines[n - 1].lstrip().startswith(starts))

    def _slice(self, line: int, column: int, end: ast.stmt) -> str:
        """The text from a position to a statement's end. Columns count UTF-8 bytes."""
        lines = self.lines[line - 1 : end.end_lineno]
        lines[-1] = lines[-1].encode()[: end.end_col_offset].decode()
        lines[0] = lines[0].encode()[column:].decode()
        return "\n".join(lines)


def library(*parts: str) -> str:
    """As a reason: the step uses that library, or that part of it. It is spelt so that no variable has it."""
    return " ".join(("import", *parts))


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
                imported = of_alias(node, alias)
                if alias.name == "*" and imported.library == "kale":
                    yield from ((name, f"kale.sdk.{name}") for name in ("step", "pipeline"))
                else:
                    yield bound_by(alias), imported.origin if imported.name or alias.asname else imported.library


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.BoolOp(op=ast.And(), values=[first, *_]):
            return _is_main_test(first)
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            sides = {getattr(side, "id", None) or getattr(side, "value", None) for side in (left, right)}
            return sides == {"__name__", "__main__"}
    return False
