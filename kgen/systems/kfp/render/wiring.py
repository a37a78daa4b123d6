"""How each bound value travels: as a file (KFP's artifact) or as a small value (its parameter)."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kgen.core.findings import Place, Problem, error
from kgen.core.names import as_dns_label
from kgen.core.objects import Json, compact
from kgen.systems.kfp.render.graph import Constant, Graph, Output, Param, Source
from kgen.systems.kfp.render.text import stand_in

# What an input or output is: one of these three, or one of KFP's parameter types.
ANY = "any"  # a Python step's
FILE = "file"
VALUE = "value"  # a parameter of whichever type it is given
TYPES = {
    "text": "STRING",
    "int": "NUMBER_INTEGER",
    "float": "NUMBER_DOUBLE",
    "bool": "BOOLEAN",
    "list": "LIST",
    "map": "STRUCT",
}
TASK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*")
_WORDS = {str: "text", int: "int", float: "float", bool: "bool", list: "list", dict: "map"}
_SAID = {FILE: "a file", VALUE: "a value"} | {kind: f"a value of type {word}" for word, kind in TYPES.items()}


class Port(NamedTuple):
    kind: str
    required: bool = True
    is_none_unless_given: bool = False  # a component's optional value that has no default


class Ports(NamedTuple):
    inputs: dict[str, Port]
    outputs: dict[str, Port]


class Wire(NamedTuple):
    kind: str  # FILE, or a parameter type
    spec: Json  # the task's input
    value: Any = None  # the constant, or the param's default
    is_stand_in: bool = False  # whether the spec carries something other than that value as JSON


def parameter_type(value: Any) -> str:
    return TYPES[next(_WORDS[kind] for kind in type(value).__mro__ if kind in _WORDS)]


def task_name(step: str) -> str:
    """KFP hands a task's name to Argo, which takes only letters, digits and -, with a letter first."""
    if TASK_NAME.fullmatch(step):
        return step
    label = as_dns_label(step)
    return f"step-{label}" if label[0].isdigit() else label


def constant(value: Any) -> Wire:
    return Wire(parameter_type(value), {"runtimeValue": {"constant": value}}, value)


def definitions(kinds: Mapping[str, str]) -> Json:
    """A component's inputDefinitions or outputDefinitions."""
    artifact = {"schemaTitle": "system.Artifact", "schemaVersion": "0.0.1"}
    return compact(
        {
            "artifacts": {
                name: {"artifactType": dict(artifact)} for name, kind in kinds.items() if kind in (FILE, ANY)
            },
            "parameters": {name: {"parameterType": kind} for name, kind in kinds.items() if kind not in (FILE, ANY)},
        }
    )


class Wiring:
    def __init__(self, graph: Graph, ports: Mapping[str, Ports], params: Json) -> None:
        self.ports = ports
        self.params = params
        self.problems: list[Problem] = []
        self.wires: dict[str, dict[str, Wire]] = {step: {} for step in ports}
        # Outputs of Python steps that are wanted as parameters too: by step and key, the output and the type.
        self.values: dict[str, dict[str, tuple[str, str]]] = {step: {} for step in ports}
        bound = [
            (step, argument, source, ports[step].inputs.get(argument, Port(ANY)))
            for step in ports
            for argument, source in graph.bindings[step].items()
        ]
        self.unset = _unset(params, ((source, port) for _, _, source, port in bound))
        for step, argument, source, port in bound:
            at = graph.nodes[step].at / "inputs" / argument
            if port.is_none_unless_given and isinstance(source, Constant) and source.value is None:
                continue
            if wire := self._wire(source, port.kind, f"the input {argument} of the step {step}", at):
                self.wires[step][argument] = wire

    def _wire(self, source: Source, wanted: str, what: str, at: Place) -> Wire | None:
        wire = self._from_output(source, wanted) if isinstance(source, Output) else self._from_value(source)
        if wire is None or wanted == ANY:
            return wire
        if wire.is_stand_in:
            message = f"{what} would not get this value as it is written: it has a null, a huge number, {{{{, $( or $$"
            help = "write the text in the step's own args, or pass it through a Python step, which gets any value"
            self.problems.append(error("pipeline/value-not-carried", at, message, help))
        elif not _fits(wire.kind, wanted):
            help = "put a Python step between them, which takes and gives both files and values"
            if FILE in (wire.kind, wanted):
                help = f"in a command, a file is {{{{inputs.NAME.path}}}} and a value {{{{inputs.NAME}}}}; or {help}"
            message = f"{what} is {_SAID[wanted]}, but it is given {_SAID[wire.kind]}"
            self.problems.append(error("pipeline/wrong-kind-of-input", at, message, help))
        return wire

    def _from_value(self, source: Param | Constant) -> Wire:
        value = self.params[source.name] if isinstance(source, Param) else source.value
        carried = stand_in(value)
        spec = {"componentInputParameter": source.name} if isinstance(source, Param) else constant(carried).spec
        if isinstance(source, Param) and source.name in self.unset:
            return Wire(self.unset[source.name], spec)
        return Wire(parameter_type(carried), spec, value, carried != json.loads(json.dumps(value)))

    def _from_output(self, source: Output, wanted: str) -> Wire | None:
        if source.step not in self.ports:
            return None  # that step has a finding of its own
        kind, key = self.ports[source.step].outputs[source.name].kind, source.name
        if kind == ANY and wanted not in (ANY, FILE):
            kind = "STRING" if wanted == VALUE else wanted
            key = f"{key}-as-{next(word for word in TYPES if TYPES[word] == kind)}"
            self.values[source.step][key] = (source.name, kind)
        producer = {"producerTask": task_name(source.step)}
        if kind in (ANY, FILE):
            return Wire(FILE, {"taskOutputArtifact": producer | {"outputArtifactKey": key}})
        return Wire(kind, {"taskOutputParameter": producer | {"outputParameterKey": key}})


def _unset(params: Json, bound: Iterable[tuple[Source, Port]]) -> dict[str, str]:
    """The null params that only components take, and their types. To a component, a value left out is None."""
    takers: dict[str, set[Port]] = {}
    for source, port in bound:
        if isinstance(source, Param) and params[source.name] is None:
            takers.setdefault(source.name, set()).add(port)
    return {name: port.kind for name, (port, *others) in takers.items() if port.is_none_unless_given and not others}


def _fits(given: str, wanted: str) -> bool:
    """As KFP's driver has it: any value can be text, and a whole number a float."""
    if FILE in (given, wanted):
        return given == wanted
    return wanted in (given, VALUE, "STRING") or (given, wanted) == ("NUMBER_INTEGER", "NUMBER_DOUBLE")
