"""The imports in a piece of code, and how surely each must succeed."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from kgen.systems.kfp.render.python.scopes import Function, children, dotted, root, within

_CAUGHT = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_GUARDS = ("version", "platform", "os.name", "find_spec", "available")


class Need(IntEnum):
    OPTIONAL = 0  # the code is ready for it to fail, or asks first
    LIKELY = 1  # in a branch or a method
    SURE = 2


class Import(NamedTuple):
    module: str  # a relative one keeps its dots
    name: str  # what `from` takes out of it
    node: ast.stmt | ast.expr
    need: Need = Need.SURE
    is_early: bool = True  # it runs when its file is imported

    @property
    def origin(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module

    @property
    def library(self) -> str:
        """Its first part, which is empty for a relative one."""
        return root(self.module)


def of_alias(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> Import:
    if isinstance(node, ast.Import):
        return Import(alias.name, "", node)
    return Import("." * node.level + (node.module or ""), alias.name, node)


def imports(nodes: Iterable[ast.AST], need: Need = Need.SURE, *, is_early: bool = True) -> Iterator[Import]:
    """At any depth, but for those that only type checkers see."""
    stack = [(node, need, is_early) for node in nodes][::-1]
    while stack:
        node, need, is_early = stack.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (of_alias(node, alias)._replace(need=need, is_early=is_early) for alias in node.names)
        elif isinstance(node, ast.expr):
            yield from (Import(module, "", node, need, is_early) for module in _imported_by_name(node))
        else:
            is_early &= not isinstance(node, Function)
            stack += [(each, min(need, limit), is_early) for each, limit in _parts(node)][::-1]


def _parts(node: ast.AST) -> Iterator[tuple[ast.AST, Need]]:
    """What is under a statement, each with the most that its imports can be needed."""
    parts, guarded, limit = children(node), [], Need.SURE
    match node:
        case ast.If() if dotted(node.test).endswith("TYPE_CHECKING"):
            parts = [*node.orelse]
        case ast.If() if any(word in dotted(each) for each in within([node.test]) for word in _GUARDS):
            limit = Need.OPTIONAL
        case ast.If() | ast.While() | ast.Match() | ast.ExceptHandler() | ast.ClassDef():
            limit = Need.LIKELY
        case ast.Try() if any(_catches(handler.type) for handler in node.handlers):
            guarded = [*node.body, *node.orelse, *node.handlers]
        case ast.With() if any(_catches(each.context_expr) for each in node.items):  # contextlib.suppress
            limit = Need.OPTIONAL
    return ((each, Need.OPTIONAL if each in guarded else limit) for each in parts)


def _catches(caught: ast.expr | None) -> bool:
    return caught is None or not _CAUGHT.isdisjoint(map(dotted, within([caught])))


def _imported_by_name(expression: ast.expr) -> Iterator[str]:
    for node in within([expression]):
        match node:
            case ast.Call(args=[ast.Constant(value=str(module)), *_]) if module:
                if dotted(node).endswith(("import_module", "__import__")):
                    yield module
