"""What a piece of code does with its module's names."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
_NAMELESS = (ast.Constant, ast.operator, ast.cmpop)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MUTATORS = (
    *("add", "append", "clear", "extend", "fit", "insert", "load", "partial_fit", "pop", "register", "remove"),
    *("reverse", "set", "sort", "update"),
)
_PURE = (".removeprefix", ".removesuffix", ".sort_values", ".sort_index")
_PARTS = (ast.Name, ast.Attribute, ast.Subscript)

Views = dict[str, set[str]]  # by name, the dotted names that its value is, or is a part of


class Hand(NamedTuple):
    """A value, or a part of it, given to a call."""

    callee: str
    slot: int | str  # a position or a keyword
    name: str
    for_effect: bool  # it is given whole, and the call's result is not used


def dotted(node: ast.AST) -> str:
    """`a.b.c` for `a.b[0].c()`. Empty where the expression does not start with a name."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes` in half the time, and without the marks of loading and storing."""
    found = []
    for field in node._fields:
        value = getattr(node, field, None)
        if type(value) is list:
            found += [item for item in value if isinstance(item, ast.AST)]
        elif isinstance(value, ast.AST) and field != "ctx":
            found.append(value)
    return found


def root(name: str) -> str:
    return name.partition(".")[0]


def through(views: Views, changed: set[str]) -> set[str]:
    """What else changes with these names: after `part = whole["a"]`, a change to `part` is one to `whole`."""
    found: set[str] = set()
    pending = list(changed)
    while pending:
        for whole in views.get(root(pending.pop()), set()) - found:
            found.add(whole)
            pending.append(whole)
    return found


def _wholes(node: ast.expr, *, looped: bool) -> set[str]:
    """The dotted names that an expression gives a part of, or that a loop over it does."""
    if isinstance(node, ast.Call):
        if looped and isinstance(node.func, ast.Name):  # as enumerate and zip
            return {whole for argument in node.args for whole in _wholes(argument, looped=True)}
        is_part = looped or getattr(node.func, "attr", "").startswith(("get", "setdefault"))
        return {dotted(node)} if is_part else set()
    if looped and isinstance(node, ast.Tuple | ast.List):
        return {whole for item in node.elts for whole in _wholes(item, looped=False)}
    return {dotted(node)} if isinstance(node, _PARTS) else set()


def bound_by(alias: ast.alias) -> str:
    return alias.asname or root(alias.name)


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    rest = [argument for argument in (arguments.vararg, arguments.kwarg) if argument]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *rest]


class Scope:
    """The names that some code binds, and those that it needs from around it."""

    def __init__(self, nodes: Iterable[ast.AST] = ()) -> None:
        self.binds: set[str] = set()
        self.reads: dict[str, ast.Name] = {}
        self.hints: set[str] = set()  # named in annotations, which may never be evaluated
        self.calls: set[str] = set()  # called as this code runs
        self.changes: set[str] = set()  # dotted names that it assigns into, or calls a mutating method of
        self.commands: set[str] = set()  # dotted names that it calls only for their effect
        self.hands: set[Hand] = set()
        self.views: Views = {}
        self.changes_through: set[str] = set()  # dotted names that it changes by way of those views
        self.libraries: set[str] = set()  # that it imports
        self.globals: set[str] = set()
        self.inner: list[Scope] = []  # functions defined here, with their own names taken out
        # Of a function's body: the parameters that it changes, and those that it gives to other calls.
        self.changed_parameters: set[str] = set()
        self.passed_on: set[Hand] = set()
        self._visit_all(nodes)
        if self.views:
            self.changes_through = through(self.views, self.touched)

    @property
    def touched(self) -> set[str]:
        """Dotted names that it changes, or calls a method of for its effect."""
        return self.changes | self.changes_through | {name for name in self.commands if "." in name}

    def all(self) -> Iterable[Scope]:
        yield self
        for scope in self.inner:
            yield from scope.all()

    def _visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        # A loop, as long chains of operators nest deeper than Python recurses.
        stack = [node for node in nodes if node][::-1]
        while stack:
            stack += reversed(self._visit(stack.pop()))

    def _visit(self, node: ast.AST) -> Sequence[ast.AST]:
        """Record one node, and give those under it that belong to the same scope."""
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Store):
                self.reads.setdefault(node.id, node)
            if not isinstance(node.ctx, ast.Load):
                self.binds.add(node.id)
            return ()
        if isinstance(node, _NAMELESS):
            return ()
        if isinstance(node, _FUNCTIONS):
            return self._function(node)
        if isinstance(node, ast.ClassDef):
            return self._class(node)
        if isinstance(node, _COMPREHENSIONS):
            return self._comprehension(node)
        if isinstance(node, ast.AnnAssign):
            self._hint(node.annotation)
            return [node.target, node.value] if node.value else [node.target]
        self._record(node)
        return children(node)

    def _record(self, node: ast.AST) -> None:
        match node:
            case ast.Call(func=function):
                name = dotted(function)
                self.calls.add(root(name))
                if "." in name and name.rpartition(".")[2].startswith(_MUTATORS) and not name.endswith(_PURE):
                    self.changes.add(name)
                self._hand(name, node, for_effect=False)
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if wholes := _wholes(value, looped=False):
                    self.views.setdefault(name, set()).update(wholes)
            case ast.For(target=target, iter=value):
                for part in ast.walk(target):
                    if isinstance(part, ast.Name):
                        self.views.setdefault(part.id, set()).update(_wholes(value, looped=True))
            case ast.Import(names=aliases):
                self.libraries.update(root(alias.name) for alias in aliases)
            case ast.ImportFrom(module=str(name), level=0):
                self.libraries.add(root(name))
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                self.changes.add(dotted(node))
            case ast.Expr(value=ast.Call() as call):
                self.commands.add(dotted(call))
                self._hand(dotted(call), call, for_effect=True)
            case ast.AugAssign(target=ast.Name() as name):
                self.reads.setdefault(name.id, name)
            case ast.alias():
                self.binds.add(bound_by(node))
            case ast.Global(names=names):
                self.globals.update(names)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                self.binds.add(name)
            case ast.MatchMapping(rest=str(name)):
                self.binds.add(name)

    def _hand(self, callee: str, call: ast.Call, *, for_effect: bool) -> None:
        given: list[tuple[int | str, ast.expr]] = [*enumerate(call.args)]
        given += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
        kinds = ast.Name if for_effect else _PARTS
        self.hands.update(Hand(callee, slot, dotted(v), for_effect) for slot, v in given if isinstance(v, kinds))

    def _hint(self, annotation: ast.expr | None) -> None:
        for node in ast.walk(annotation) if annotation else ():
            if isinstance(node, ast.Name):
                self.hints.add(node.id)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.hints.update("".join(c if c.isalnum() or c == "_" else " " for c in node.value).split())

    def _function(self, node: Function | ast.Lambda) -> Sequence[ast.AST]:
        arguments = parameters(node.args)
        body = Scope([node.body] if isinstance(node, ast.Lambda) else node.body)
        names = {argument.arg for argument in arguments}
        body.changed_parameters = names & {root(name) for scope in body.all() for name in scope.touched}
        body.passed_on = {hand for hand in body.hands if root(hand.name) in names}
        body.globals &= body.binds
        body._hide((body.binds | names | self._type_parameters(node)) - body.globals)
        self.inner.append(body)
        outside = [default for default in (*node.args.defaults, *node.args.kw_defaults) if default]
        if isinstance(node, ast.Lambda):
            return outside
        for annotation in (node.returns, *(argument.annotation for argument in arguments)):
            self._hint(annotation)
        return [*self._definition(node), *outside]

    def _class(self, node: ast.ClassDef) -> Sequence[ast.AST]:
        # A class's own names hide nothing: its methods do not see them, and `size = size` reads the module's.
        body = Scope(node.body)
        body._hide(self._type_parameters(node))
        self.hints |= body.binds & body.reads.keys()
        body.reads = {name: read for name, read in body.reads.items() if name not in body.binds}
        self._absorb(body)
        return [*self._definition(node), *node.bases, *node.keywords]

    def _definition(self, node: Function | ast.ClassDef) -> list[ast.expr]:
        self.binds.add(node.name)
        for decorator in node.decorator_list:
            self._record(ast.Call(decorator, [], []))
        return node.decorator_list

    def _type_parameters(self, node: ast.AST) -> set[str]:
        declared = getattr(node, "type_params", ())
        for parameter in declared:
            self._hint(getattr(parameter, "bound", None))
        return {parameter.name for parameter in declared}

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Sequence[ast.AST]:
        body = Scope(ast.iter_child_nodes(node))
        targets = Scope(generator.target for generator in node.generators).binds
        body._hide(targets)
        self.binds |= body.binds - targets  # by :=
        self._absorb(body)
        return [node.generators[0].iter]

    def _absorb(self, other: Scope) -> None:
        self.reads = other.reads | self.reads
        self.hints |= other.hints
        self.calls |= other.calls
        self.changes |= other.changes
        self.libraries |= other.libraries
        self.inner += other.inner

    def _hide(self, local: set[str]) -> None:
        """Forget what is said of names that turned out to be local."""
        self.reads = {name: node for name, node in self.reads.items() if name not in local}
        self.hints -= local
        self.calls -= local
        self.changes = {name for name in self.changes if root(name) not in local}
        self.commands = {name for name in self.commands if root(name) not in local}
        self.changes_through = {name for name in self.changes_through if root(name) not in local}
        self.hands = {hand for hand in self.hands if root(hand.name) not in local}
        for scope in self.inner:
            scope._hide(local - scope.globals)
