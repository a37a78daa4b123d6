"""How each bound value travels: as a file (KFP's artifact) or as a small value (its parameter)."""

from __future__ import annotations

import json
from collections.abc import Mapping

from kgen.core.findings import Place, Problem, error
from kgen.core.names import as_dns_label
from kgen.core.objects import Json
from kgen.systems.kfp.graph import ANY, FILE, TYPES, VALUE, Constant, Output, Param, Port, parameter_type
from kgen.systems.kfp.ir import TASK_NAME
from kgen.systems.kfp.render.escaping import stand_in
from kgen.systems.kfp.render.steps import BaseStep, Wire

_SAID = {FILE: "a file", VALUE: "a value"} | {kind: f"a value of type {word}" for word, kind in TYPES.items()}


def task_name(step: str) -> str:
    """KFP hands a task's name to Argo, which takes only letters, digits and -, with a letter first."""
    if TASK_NAME.fullmatch(step):
        return step
    label = as_dns_label(step)
    return f"step-{label}" if label[0].isdigit() else label


class Wiring:
    """Sets the `wires` and `values` of the steps that could be read."""

    def __init__(self, steps: Mapping[str, BaseStep], params: Json) -> None:
        self.steps, self.params = steps, params
        self.problems: list[Problem] = []
        bound = [
            (step, argument, source, step.inputs.get(argument, Port(ANY)))
            for step in steps.values()
            for argument, source in step.sources.items()
        ]
        takers: dict[str, set[str]] = {}
        for _, _, source, port in bound:
            if isinstance(source, Param) and params[source.name] is None:
                takers.setdefault(source.name, set()).add(port.kind if port.is_none_unless_given else "")
        # The null params that only components take, and their types. To a component, a value left out is None.
        self.unset = {name: kind for name, (kind, *others) in takers.items() if kind and not others}
        for step, argument, source, port in bound:
            at = step.at / "inputs" / argument
            if port.is_none_unless_given and isinstance(source, Constant) and source.value is None:
                continue
            if wire := self._wire(source, port.kind, f"the input {argument} of the step {step.key}", at):
                step.wires[argument] = wire

    def _wire(self, source: Param | Output | Constant, wanted: str, what: str, at: Place) -> Wire | None:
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
        if isinstance(source, Param) and source.name in self.unset:
            return Wire(self.unset[source.name], source)
        given = source if isinstance(source, Param) else Constant(carried)
        return Wire(parameter_type(carried), given, value, carried != json.loads(json.dumps(value)))

    def _from_output(self, source: Output, wanted: str) -> Wire | None:
        if source.step not in self.steps:
            return None  # that step has a finding of its own
        kind, key = self.steps[source.step].outputs[source.name].kind, source.name
        if kind == ANY and wanted not in (ANY, FILE):
            kind = "STRING" if wanted == VALUE else wanted
            key = f"{key}-as-{next(word for word in TYPES if TYPES[word] == kind)}"
            self.steps[source.step].values[key] = (source.name, kind)
        return Wire(FILE if kind == ANY else kind, Output(task_name(source.step), key))


def _fits(given: str, wanted: str) -> bool:
    """As KFP's driver has it: any value can be text, and a whole number a float."""
    if FILE in (given, wanted):
        return given == wanted
    return wanted in (given, VALUE, "STRING") or (given, wanted) == ("NUMBER_INTEGER", "NUMBER_DOUBLE")
