"""From a file's bytes to a step's function: its arguments, what it returns, and the code that goes with it."""

from __future__ import annotations

import ast
import codecs
import re
import warnings
from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from typing import NamedTuple

from kgen.findings import Invalid, Location, error
from kgen.rendering.pipelines.python.module import Module, top_level
from kgen.rendering.pipelines.python.scopes import Function, children, dotted, root

_FLOAT = re.compile(r"'?(?:float|(?:\w+\.)?Optional\[float\]|float \| None|None \| float)'?")
_SDK_DECORATOR = re.compile(r"kfp\..*\b(?:container_)?component")

_OWN_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Import(NamedTuple):
    module: str  # its first part; a relative import keeps its dots
    at: Location


class StepFunction(NamedTuple):
    at: Location
    source: str
    arguments: dict[str, bool]  # by name, whether it is required
    positional: list[str]  # those that cannot be given by name
    floats: set[str]  # those annotated as float
    takes_any: bool  # it has **kwargs
    is_component: bool  # the KFP SDK's decorator has made it one
    returns: set[int] | None  # how many values each `return` gives, where all are certain
    imports: list[Import]  # those that must succeed
    undefined: list[tuple[str, Location]]


class PythonFile:
    """One parsed file. Raises Invalid where Python could not read it."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        text = _decode(name, data)
        tree = _parse(name, text)
        self.module = Module(text, tree)
        self.definitions = {node.name: node for node in top_level(tree.body) if isinstance(node, Function)}
        self._functions: dict[str, StepFunction] = {}

    def function(self, name: str) -> StepFunction:
        """One of `definitions`."""
        if name not in self._functions:
            self._functions[name] = self._read(self.definitions[name])
        return self._functions[name]

    def _read(self, node: Function) -> StepFunction:
        extract = self.module.extract(node.name)
        args = node.args
        ordered = [*args.posonlyargs, *args.args]
        required = {arg.arg: index < len(ordered) - len(args.defaults) for index, arg in enumerate(ordered)}
        required |= {arg.arg: default is None for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True)}
        binders = [self.module.statements[index].node for index in self.module.binders[node.name]]
        unwrapped = binders[-1] is node and all(map(self.module.is_kale, node.decorator_list))
        return StepFunction(
            self.at(node),
            extract.source,
            required,
            [arg.arg for arg in args.posonlyargs],
            {arg.arg for arg in (*ordered, *args.kwonlyargs) if _is_float(arg.annotation)},
            args.kwarg is not None,
            any(_SDK_DECORATOR.fullmatch(self.module.origin(dotted(each))) for each in node.decorator_list),
            _returns(node, "yield" in extract.source) if unwrapped else None,
            [Import(module, self.at(at)) for module, at in _imports(extract.nodes)],
            [(name.id, self.at(name)) for name in extract.undefined],
        )

    def at(self, node: ast.stmt | ast.expr | ast.keyword | ast.arg) -> Location:
        line = self.module.lines[node.lineno - 1]
        return Location(self.name, node.lineno, len(line.encode()[: node.col_offset].decode()) + 1, text=line)


def _decode(name: str, data: bytes) -> str:
    try:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return data.decode("utf-16").replace("\r\n", "\n").replace("\r", "\n")
        return decode_source(data)
    except (SyntaxError, UnicodeError, LookupError) as failure:
        line = data.count(b"\n", 0, getattr(failure, "start", 0)) + 1
        message = f"this file is not text that Python can read: {failure}"
        raise Invalid(error("pipeline/python-syntax", Location(name, line), message, "save it as UTF-8")) from None


def _parse(name: str, text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            compile(text, name, "exec", dont_inherit=True)  # finds what parsing lets by, such as a repeated argument
    except (SyntaxError, ValueError, RecursionError, MemoryError) as failure:
        number = getattr(failure, "lineno", None) or 1
        line = "".join(text.split("\n")[number - 1 : number])
        at = Location(name, number, max(getattr(failure, "offset", None) or 1, 1), text=line)
        cause = getattr(failure, "msg", None) or str(failure) or "it is nested too deeply"
        help = "correct it; if the syntax is newer than the Python that runs kgen, run kgen with a newer one"
        if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            cause, help = "it has a merge-conflict marker", "finish the merge"
        raise Invalid(error("pipeline/python-syntax", at, f"Python cannot read this file: {cause}", help)) from None
    return tree


def _is_float(annotation: ast.expr | None) -> bool:
    if annotation is None or isinstance(annotation, ast.Name):
        return annotation is not None and annotation.id == "float"
    try:
        return bool(_FLOAT.fullmatch(ast.unparse(annotation)))
    except RecursionError:
        return False


def _within(nodes: Iterable[ast.AST], skip: tuple[type, ...]) -> Iterator[ast.AST]:
    stack = list(nodes)
    while stack:
        node = stack.pop()
        if not isinstance(node, skip):
            yield node
            stack += children(node)


def _returns(function: Function, may_yield: bool) -> set[int] | None:
    counts = set()
    for node in _within(function.body, (*_OWN_SCOPES, ast.Lambda if may_yield else ast.expr)):
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return None
        if isinstance(node, ast.Return):
            match node.value:
                case None | ast.Constant(value=None):
                    counts.add(0)
                case ast.Tuple(elts=items) | ast.List(elts=items) if ast.Starred not in map(type, items):
                    counts.add(len(items) or 1)
                case ast.Constant() | ast.JoinedStr() | ast.Dict() | ast.DictComp():
                    counts.add(1)
                case _:
                    return None
    return counts or {0}


def _imports(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ast.stmt]]:
    """Imports at any depth, but for those that may fail and those for type checkers."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((root(alias.name), node) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + root(node.module or ""), node
        elif isinstance(node, ast.If) and dotted(node.test).endswith("TYPE_CHECKING"):
            yield from _imports(node.orelse)
        elif isinstance(node, ast.Try) and any(map(_catches_import_errors, node.handlers)):
            yield from _imports([*node.handlers, *node.finalbody])
        elif hasattr(node, "body") or isinstance(node, ast.Match):
            yield from _imports(each for each in children(node) if not isinstance(each, ast.expr))


def _catches_import_errors(handler: ast.ExceptHandler) -> bool:
    caught = {dotted(node) for node in ast.walk(handler.type)} if handler.type else {"Exception"}
    return bool(caught & {"ImportError", "ModuleNotFoundError", "Exception"})
