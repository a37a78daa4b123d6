"""Which top-level statements do nothing but bind their names. Whatever is not listed here is taken to do more."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterable

from kgen.systems.kfp.render.python.releases import STANDARD
from kgen.systems.kfp.render.python.scopes import Scope, children, defaults, dotted, hints, root, within

GIVEN = {*dir(builtins), "__file__", "__builtins__", "__annotations__", "__class__", "__module__", "__qualname__"}
# By how their full names start: decorators that leave a function's arguments alone, and all that have no effect.
WRAPPERS = (
    *("functools.cache", "functools.lru_cache", "functools.singledispatch", "functools.wraps", "kale."),
    *("numba.jit", "numba.njit", "tensorflow.function", "torch.inference_mode", "torch.no_grad"),
)
_HARMLESS = (
    *WRAPPERS,
    *("abc.abstract", "click.", "collections.namedtuple", "contextlib.asynccontextmanager", "dataclasses."),
    *("contextlib.contextmanager", "enum.", "functools.partial", "functools.total_ordering", "logging.getLogger"),
    *("pytest.fixture", "pytest.mark.", "typing."),
)
_MEMBERS = {"classmethod", "deleter", "property", "setter", "staticmethod"}
_GENERICS = {"collections", "dict", "list", "set", "tuple", "typing"}
# These give plain data for plain data.
_CONVERSIONS = {"dict", "frozenset", "len", "list", "range", "set", "sorted", "str", "tuple"}
_PLAIN_CALLS = {
    *("datetime.timedelta", "os.environ.get", "os.getenv", "os.path.abspath", "os.path.dirname", "os.path.join"),
    *("os.path.realpath", "pathlib.Path", "re.compile"),
}
_PLAIN_METHODS = {"absolute", "format", "join", "lower", "resolve", "split", "strip", "upper"}
_COMPOSITES = (ast.Tuple, ast.List, ast.Set, ast.Dict)
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.JoinedStr, ast.FormattedValue)


class Effects:
    """Judges a module's statements, in their order."""

    def __init__(self, origin: Callable[[str], str], rebound: set[str]) -> None:
        self._origin = origin
        self._rebound = rebound  # by functions, so that nothing is known of their values
        self._bound: set[str] = set()
        self._plain = {"__file__", "__name__"}  # names of numbers, texts, paths and collections of those
        self._types: dict[str, set[str]] = {}  # classes without effect, to the libraries that they extend

    def judge(self, node: ast.stmt, scope: Scope) -> set[str] | None:
        """None for a statement that may have an effect. Else the libraries that may come to know of its class."""
        try:
            libraries = self._libraries(node) if self._is_inert(node) else None
            value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
            is_plain = value is not None and libraries is not None and self._is_plain(value)
        except RecursionError:
            libraries, is_plain = None, False
        self._bound |= scope.binds
        for name in scope.binds:
            self._plain.discard(name)
            self._types.pop(name, None)
            if is_plain and name not in self._rebound:
                self._plain.add(name)
            elif isinstance(node, ast.ClassDef) and libraries is not None:
                self._types[name] = libraries
        return libraries

    def _is_inert(self, node: ast.stmt) -> bool:
        match node:
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                return True
            case ast.Import() | ast.ImportFrom():  # of a library. Those of the repository are the bundle's to find
                return node.names[0].name != "*"
            case ast.Assign():
                return all(_only_binds(target, node.value) for target in node.targets) and self._is_value(node.value)
            case ast.AnnAssign(target=ast.Name()):
                return self._is_hint(node.annotation) and (not node.value or self._is_value(node.value))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                values = [*defaults(node.args).values(), *map(_applied, node.decorator_list)]
                is_told = node.name in ("__init_subclass__", "__set_name__", "__getattr__")  # without being named
                return not is_told and all(map(self._is_value, values)) and all(map(self._is_hint, hints(node)))
            case ast.ClassDef(keywords=[]):
                is_known = all(self._is_hint(base) and self._is_type(dotted(base)) for base in node.bases)
                return (
                    is_known and all(map(self._is_value, map(_applied, node.decorator_list))) and self._all(node.body)
                )
            case ast.If() if dotted(node.test).endswith("TYPE_CHECKING"):
                return self._all(node.orelse)
            case ast.Try():
                handled = [each for handler in node.handlers for each in handler.body]
                return self._all([*node.body, *handled, *node.orelse, *node.finalbody])
        return type(node).__name__ == "TypeAlias"

    def _all(self, nodes: Iterable[ast.stmt]) -> bool:
        return all(map(self._is_inert, nodes))

    def _libraries(self, node: ast.stmt) -> set[str]:
        classes = [each for each in within([node], (ast.expr, ast.FunctionDef)) if isinstance(each, ast.ClassDef)]
        bases = [dotted(base) for each in classes for base in each.bases]
        imported = {root(origin) for origin in map(self._origin, bases) if origin} - STANDARD
        # A pickle in a file names its classes, where no code does.
        unpicklers = ("cloudpickle", "dill", "joblib", "pickle") if classes else ()
        return imported.union(unpicklers, *(self._types.get(base, ()) for base in bases))

    def _is_type(self, name: str) -> bool:
        return name in self._types or bool(self._origin(name)) or (hasattr(builtins, name) and name != "type")

    def _is_hint(self, node: ast.AST) -> bool:
        """As `_is_value`, but types may be indexed and joined."""
        match node:
            case ast.Name():
                return True
            case ast.Subscript():
                return self._is_type(_written(node.value)) and self._is_hint(node.slice)
            case ast.Tuple() | ast.List() | ast.BinOp(op=ast.BitOr()):
                return all(map(self._is_hint, children(node)))
        return self._is_value(node)

    def _is_value(self, node: ast.AST) -> bool:
        """Whether evaluating it changes nothing."""
        match node:
            case ast.Name():
                return node.id in self._bound or node.id in GIVEN
            case ast.Attribute() if isinstance(node.value, ast.Name | ast.Attribute):
                name = root(dotted(node))
                return name in self._plain or self._is_type(name)
            case ast.Subscript() if root(self._full(node)) in _GENERICS:
                return self._is_hint(node)
            case ast.Lambda():
                return all(map(self._is_value, defaults(node.args).values()))
            case ast.Call() if self._full(node).startswith("kale."):  # a step has none of Kale's decorators
                return True
            case ast.Call() if self._full(node).startswith(_HARMLESS) or self._full(node).split(".")[-1] in _MEMBERS:
                return all(map(self._is_value, _arguments(node)))
            case _ if isinstance(node, _COMPOSITES):
                return all(map(self._is_value, children(node))) and None not in getattr(node, "keys", ())
        return self._is_plain(node)

    def _is_plain(self, node: ast.AST) -> bool:
        """Whether it is data that no code of the user's or a library's is behind."""
        match node:
            case ast.Constant() | ast.operator() | ast.unaryop() | ast.boolop() | ast.cmpop():
                return True
            case ast.Name():
                return node.id in self._plain
            case ast.Attribute(attr="parent"):
                return self._is_plain(node.value)
            case ast.BinOp(op=ast.Div() | ast.FloorDiv() | ast.Mod()):  # by anything but a literal, it may be by zero
                return isinstance(node.right, ast.Constant) and bool(node.right.value) and self._is_plain(node.left)
            case ast.Call(func=ast.Attribute() as method) if method.attr in _PLAIN_METHODS and not self._is_pure(node):
                return all(map(self._is_plain, [method.value, *_arguments(node)]))
            case ast.Call():
                return self._is_pure(node) and all(map(self._is_plain, _arguments(node)))
        return isinstance(node, _COMPOSITES + _OPERATIONS) and all(map(self._is_plain, children(node)))

    def _is_pure(self, call: ast.Call) -> bool:
        return self._full(call) in _PLAIN_CALLS or self._full(call) in _CONVERSIONS

    def _full(self, node: ast.Call | ast.Subscript) -> str:
        """The name of what it calls or indexes, as its library spells it."""
        name = _written(node.func if isinstance(node, ast.Call) else node.value)
        return self._origin(name) or ("" if root(name) in self._bound else name)


def _written(node: ast.expr) -> str:
    """A dotted name. Empty for anything else."""
    return "" if any(isinstance(each, ast.Call | ast.Subscript) for each in within([node])) else dotted(node)


def _applied(decorator: ast.expr) -> ast.Call:
    return decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _only_binds(target: ast.expr, value: ast.expr) -> bool:
    """Unpacking anything but a written tuple may draw on an iterator."""
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
        return all(map(_only_binds, target.elts, value.elts))
    return isinstance(target, ast.Name)
