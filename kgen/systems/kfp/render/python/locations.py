"""The path that an expression spells, as far as its text tells."""

from __future__ import annotations

import ast
import os
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, TypeGuard

from kgen.systems.kfp.render.python.scopes import dotted

if TYPE_CHECKING:
    from kgen.systems.kfp.render.python.bundle import Bundle, Part
    from kgen.systems.kfp.render.python.module import Statement

UNKNOWN = "\ue000"  # in a path: a piece that only running the code would tell
_JOINING = {"Path", "PurePath", "PosixPath", "join", "joinpath"}
_SAME = {"absolute", "abspath", "as_posix", "expanduser", "fspath", "normpath", "realpath", "resolve", "str"}
BUILDERS = _JOINING | _SAME | {"cwd", "dirname", "getcwd", "with_name", "with_suffix"}
_DEPTH = 80  # steps of working out one path

Given = dict[str, ast.expr]


def callee(call: ast.Call) -> str:
    """The last word of its name."""
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


class Locations:
    """For the expressions of one statement. `given` has the values of its function's arguments."""

    def __init__(self, bundle: Bundle, part: Part, statement: Statement | None, given: Given | None = None) -> None:
        self._bundle, self._part, self._given = bundle, part, given or {}
        self._nodes = statement.nodes if statement else []
        self._steps = 0

    def of(self, node: ast.AST) -> str:
        """Absolute where it starts from __file__."""
        self._steps = _DEPTH
        return self._of(node, self)

    @cached_property
    def _locals(self) -> dict[str, ast.expr | None]:
        """The names that the statement binds, with the value of each that has just one."""
        stored = [n.id for n in self._nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        counts = Counter([*stored, *(node.arg for node in self._nodes if isinstance(node, ast.arg))])
        values = {dotted(n.targets[0]): n.value for n in self._nodes if _assigns_a_name(n)} | self._given
        return {name: values.get(name) if count == 1 else None for name, count in counts.items()}

    def _of(self, node: ast.AST | None, names: Locations) -> str:
        self._steps -= 1
        match node if self._steps > 0 else None:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id="__file__"):
                return names._part.path
            case ast.Name(id=name) if name in names._locals:
                return self._of(names._locals[name], names)
            case ast.Attribute(attr="parent", value=inner):
                return _parent(self._of(inner, names), 1)
            case ast.Subscript(value=ast.Attribute(attr="parents", value=inner), slice=ast.Constant(value=int(up))):
                return _parent(self._of(inner, names), min(up, _DEPTH) + 1)
            case ast.Name() | ast.Attribute() as named if dotted(named):
                match self._bundle.assigned(names._part, dotted(named)):
                    case (owner, ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=value)):
                        return self._of(value, Locations(self._bundle, owner, None))
            case ast.BinOp(op=ast.Div(), left=left, right=right):
                return os.path.join(self._of(left, names), self._of(right, names))
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                return self._of(left, names) + self._of(right, names)
            case ast.JoinedStr(values=pieces):
                return "".join(self._of(piece, names) for piece in pieces)
            case ast.FormattedValue(value=inner):
                return self._of(inner, names)
            case ast.Call() as call if callee(call) in BUILDERS:
                return self._built(call, names)
        return UNKNOWN

    def _built(self, call: ast.Call, names: Locations) -> str:
        name, pieces = callee(call), [self._of(each, names) for each in call.args]
        if isinstance(call.func, ast.Attribute) and not _is_library(call.func.value, names._part):
            if name == "join":
                return UNKNOWN  # of texts
            pieces.insert(0, self._of(call.func.value, names))
        match name, pieces:
            case "dirname", [path]:
                return _parent(path, 1)
            case "with_name", [path, last]:
                return os.path.join(_parent(path, 1), last)
            case "with_suffix", [path, suffix]:
                return os.path.splitext(path)[0] + suffix
        return os.path.join(*pieces) if pieces else "."


def _assigns_a_name(node: ast.AST) -> TypeGuard[ast.Assign]:
    return isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)


def _parent(path: str, levels: int) -> str:
    return UNKNOWN if UNKNOWN in path else os.path.normpath(os.path.join(path, *[".."] * levels))


def _is_library(node: ast.expr, part: Part) -> bool:
    name = "" if isinstance(node, ast.Call) else dotted(node)
    return (part.module.origin(name) or name) in ("os", "os.path", "pathlib", "pathlib.Path", "Path")
