"""The body of a @pipeline function as `params` and `steps`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from kgen.core.findings import Invalid, Location, Problem, error, note
from kgen.core.names import as_dns_label
from kgen.core.objects import Json, compact
from kgen.engine.importing.draft import free_key
from kgen.systems.kfp.kale.scripts import UNKNOWN, Script, Scripts
from kgen.systems.kfp.render.python.scopes import Function, dotted

_HELP = "move it into a step, or add it to kgen.yaml by hand: a pipeline is calls of steps, one after another"


class Call(NamedTuple):
    """One use of a @step function."""

    script: Script
    function: Function
    fields: Json  # its entry in `steps`


class Steps:
    """A name always means the latest earlier value, in Python as in kgen, so a reused one needs no renaming."""

    def __init__(
        self,
        scripts: Scripts,
        script: Script,
        pipeline: Function,
        path_of: Callable[[Script], str],
        problems: list[Problem],
    ) -> None:
        self._scripts, self._script, self._path_of, self._problems = scripts, script, path_of, problems
        self.params: Json = {}
        self.calls: dict[str, Call] = {}
        self._offered: set[str] = set()  # the names that kgen would bind an argument to
        self._constants: Json = {}  # names that the body has last given a literal
        self._taken = {node.id for node in ast.walk(pipeline) if isinstance(node, ast.Name)}
        self._labels: set[str] = set()
        self._read_params(pipeline)
        for statement in pipeline.body:
            try:
                self._read_statement(statement)
            except Invalid as invalid:
                problems += invalid.problems

    def _read_params(self, pipeline: Function) -> None:
        """A default is the signature's, or else what the script itself calls the pipeline with."""
        calls = (node for node in ast.walk(self._script.file.tree) if isinstance(node, ast.Call))
        passed = {
            each.arg: each.value for call in calls if dotted(call.func) == pipeline.name for each in call.keywords
        }
        for argument, default in _parameters(pipeline):
            name, node = argument.arg, default or passed.get(argument.arg)
            value = self._script.literal(node) if node else UNKNOWN
            if value is UNKNOWN or value is None:
                message = f"the parameter {name} has no default that a pipeline can carry, so it is empty text"
                help = "give it a number, text, a boolean, a list or a map under `params`"
                self._problems.append(error("import/kale-not-understood", self._script.at(argument), message, help))
                value = ""
            elif name in passed and self._script.literal(passed[name]) != value:
                message = f"the script runs the pipeline with another {name}; its default was imported"
                help = "give the value when you start a run, or change it under `params`"
                self._problems.append(note("import/kale-left-out", self._script.at(passed[name]), message, help))
            self.params[name] = value
            self._offered.add(name)

    def _read_statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Return(value=None):
                pass
            case ast.Expr(value=ast.Call() as call):
                self._add(call, [])
            case ast.Return(value=ast.Call() as call):
                self._add(call, [free_key("result", self._taken)])
            case ast.Return(value=ast.Name() | ast.Tuple() as value) if ast.Call not in map(type, ast.walk(value)):
                pass  # a run shows every step's outputs
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
                self._read_assignment(target, value)
            case _:
                raise self._refusal(node, "this statement is no call of a step")

    def _read_assignment(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(value, ast.Call):
            self._add(value, self._outputs(target))
        elif isinstance(target, ast.Name) and (constant := self._literal(value)) is not UNKNOWN:
            self._constants[target.id] = constant
        else:
            raise self._refusal(value, "this is neither a call of a step nor a constant")

    def _outputs(self, target: ast.expr) -> list[str]:
        """Of a name that is given twice, such as `_`, the last keeps it."""
        items = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
        listed = [item.id for item in items if isinstance(item, ast.Name)]
        if len(listed) < len(items) or (len(items) == 1 and items[0] is not target):
            raise self._refusal(target, "a step's results can go to one name, or to two or more")
        return [self._fresh(name) if name in listed[index + 1 :] else name for index, name in enumerate(listed)]

    def _fresh(self, name: str) -> str:
        self._taken.add(fresh := free_key(name, self._taken))
        return fresh

    def _add(self, call: ast.Call, outputs: list[str]) -> None:
        script, function = self._scripts.function(self._script, call.func) or (self._script, None)
        decorator = function and script.decorator(function, "step")
        if not function or not decorator:
            raise self._refusal(call, f"{dotted(call.func) or 'this'} is no @step of this script or of one beside it")
        inputs = dict(self._inputs(call, script, function))
        written = next((each.value for each in getattr(decorator, "keywords", ()) if each.arg == "name"), None)
        name = script.literal(written) if written else None
        key = self._step_key(name if isinstance(name, str) and name[:1].isalpha() else function.name)
        fields = {"python": f"{self._path_of(script)}:{function.name}", "inputs": inputs, "outputs": outputs}
        self.calls[key] = Call(script, function, compact(fields))
        self._offered.update(outputs)
        for output in outputs:
            self._constants.pop(output, None)

    def _step_key(self, name: str) -> str:
        """A step that is called again gets a number. KFP takes `a_b` and `a-b` for one name."""
        label = free_key(as_dns_label(name), self._labels)
        self._labels.add(label)
        is_fit = name.replace("-", "_").isidentifier() and len(name) < 60
        return name + label.removeprefix(as_dns_label(name)) if is_fit else label

    def _inputs(self, call: ast.Call, script: Script, function: Function) -> Iterator[tuple[str, Any]]:
        """Only what binding by name would get wrong."""
        positional = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
        is_spread = any(isinstance(each, ast.Starred) for each in call.args) or not all(k.arg for k in call.keywords)
        if is_spread or len(call.args) > len(positional):
            raise self._refusal(call, f"these arguments cannot be matched to those of {function.name} by name")
        given = dict(zip(positional, call.args, strict=False)) | {str(each.arg): each.value for each in call.keywords}
        defaults = {argument.arg: default for argument, default in _parameters(function)}
        for name, node in given.items():
            if (source := self._source(node)) != name or name not in defaults:
                yield name, source
        for name, default in defaults.items():
            if name not in given and name in self._offered:  # it must keep its default, as it does in Python
                if default is None or (value := script.literal(default)) is UNKNOWN:
                    raise self._refusal(call, f"{function.name} is not given {name}, which kgen would bind by name")
                yield name, {"value": value}

    def _source(self, node: ast.expr) -> str | Json:
        if isinstance(node, ast.Call):
            output = self._fresh(f"{dotted(node.func).rpartition('.')[2]}_result")
            self._add(node, [output])
            return output
        if isinstance(node, ast.Name) and node.id in self._offered and node.id not in self._constants:
            return node.id
        if (value := self._literal(node)) is UNKNOWN:
            raise self._refusal(node, "this argument is no parameter, no result of a step and no constant")
        return {"value": value}

    def _literal(self, node: ast.expr) -> Any:
        is_variable = isinstance(node, ast.Name) and node.id in self._offered and node.id not in self._constants
        return UNKNOWN if is_variable else self._script.literal(node, self._constants)

    def _refusal(self, node: ast.stmt | ast.expr, why: str) -> Invalid:
        at: Location = self._script.at(node)
        return Invalid(error("import/kale-not-understood", at, f"{why}, so the statement was left out", _HELP))


def _parameters(function: Function) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    """Each with its default."""
    arguments = function.args
    ordered = [*arguments.posonlyargs, *arguments.args]
    yield from zip(ordered, [*[None] * (len(ordered) - len(arguments.defaults)), *arguments.defaults], strict=True)
    yield from zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
