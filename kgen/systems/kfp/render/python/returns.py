"""What a step's function returns, against the step's `outputs`."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from kgen.core.findings import Place, Problem, error, warning
from kgen.core.words import counted, listing
from kgen.systems.kfp.render.python.bundle import Bundle
from kgen.systems.kfp.render.python.scopes import Function, dotted, parameters, within

_OWN_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


class Returns:
    def __init__(self, bundle: Bundle, function: Function) -> None:
        self._bundle, self._function = bundle, function
        self._nodes = list(within(function.body, _OWN_SCOPES))
        self._yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in self._nodes)
        self.statements = [node for node in self._nodes if isinstance(node, ast.Return)]

    def problems(self, outputs: Sequence[str], at: Place) -> Iterator[Problem]:
        if not outputs or self._yields:
            return
        name, note = self._function.name, ("the function is", self._bundle.main.file.at(self._function))
        counts = {_count(each.value) for each in self.statements} or {0}
        values = [self._value(each.value) for each in self.statements if each.value]
        if None not in counts and (counts == {0} or (len(outputs) > 1 and len(outputs) not in counts)):
            gives = "nothing" if counts == {0} else counted(max(filter(None, counts)), "value")
            message = f"the step has {counted(len(outputs), 'output')}, but {name} returns {gives}"
            yield error("pipeline/wrong-outputs", at, message, "name one output for each value that it returns", note)
        elif fields := next((each for each in map(self._fields, values) if _overlaps(outputs, each)), None):
            message = f"the outputs are only in part the fields of the named tuple that {name} returns"
            help = f"write outputs: [{', '.join(fields)}], and give a later step another name with `inputs`"
            yield error("pipeline/wrong-outputs", at, message, help, note)
        elif tuples := [_names(each) for each in values if isinstance(each, ast.Tuple | ast.List)]:
            # `return low, high` in one branch and `return high, low` in another is meant.
            returned = min(tuples, key=lambda names: len(_moved(outputs, names)))
            if moved := _moved(outputs, returned):
                is_shuffled = {returned[index].lower() for index in moved} == {outputs[i].lower() for i in moved}
                gets = listing(f"{outputs[index]} gets {returned[index] or 'another value'}" for index in moved)
                message = f"outputs are taken in the order that {name} returns them, so {gets}"
                help = "list the outputs in the order of the return statement"
                yield (error if is_shuffled else warning)("pipeline/wrong-outputs", at, message, help, note)

    def _value(self, node: ast.expr) -> ast.expr:
        """What a local name stands for, if it is given one value."""
        if not isinstance(node, ast.Name) or node.id in (each.arg for each in parameters(self._function.args)):
            return node
        stores = [n for n in self._nodes if isinstance(n, ast.Name) and n.id == node.id and type(n.ctx) is ast.Store]
        values = (each.value for each in self._nodes if isinstance(each, ast.Assign) and each.targets == stores)
        return next(values, node)

    def _fields(self, value: ast.expr) -> list[str]:
        """Those of the named tuple that it makes, if it is known to make one."""
        if not isinstance(value, ast.Call):
            return []
        kind: ast.AST = self._value(value.func)
        if not isinstance(kind, ast.Call):
            local = (each for each in self._function.body if getattr(each, "name", "") == dotted(kind))
            found = self._bundle.assigned(self._bundle.main, dotted(kind)) if dotted(kind) else None
            kind = next(local, found[1] if found else kind)
        match kind.value if isinstance(kind, ast.Assign) else kind:
            case ast.ClassDef(bases=[base], body=body) if dotted(base).endswith("NamedTuple"):
                return [dotted(each.target) for each in body if isinstance(each, ast.AnnAssign)]
            case ast.Call(args=[_, fields]) as call if dotted(call).lower().endswith("namedtuple"):
                items = [getattr(each, "elts", [each])[:1] for each in getattr(fields, "elts", [fields])]
                texts = [each.value for item in items for each in item if isinstance(each, ast.Constant)]
                return " ".join(map(str, texts)).replace(",", " ").split()
        return []


def _count(value: ast.expr | None) -> int | None:
    """How many outputs it fills, where that is certain."""
    match value:
        case None | ast.Constant(value=None):
            return 0
        case ast.Tuple(elts=items) | ast.List(elts=items) if ast.Starred not in map(type, items):
            return len(items) or 1
        case ast.Constant() | ast.JoinedStr() | ast.Dict() | ast.DictComp():
            return 1
    return None


def _overlaps(outputs: Sequence[str], fields: list[str]) -> bool:
    return not set(outputs).isdisjoint(fields) and set(outputs) != set(fields)


def _names(value: ast.Tuple | ast.List) -> list[str]:
    return [getattr(item, "id", "") for item in value.elts]


def _moved(outputs: Sequence[str], returned: list[str]) -> list[int]:
    """The positions of the outputs whose names are returned at another."""
    if len(outputs) != len(returned):
        return []
    names = [name.lower() for name in returned]
    return [i for i, output in enumerate(map(str.lower, outputs)) if names[i] != output and output in names]
