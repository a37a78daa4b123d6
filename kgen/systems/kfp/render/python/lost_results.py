"""What a step computes and no later one gets: each runs in a pod of its own, and only outputs leave it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from kgen.core.findings import Location, Problem, warning
from kgen.systems.kfp.graph import Constant, Source
from kgen.systems.kfp.render.python.changes import Changes, Variable
from kgen.systems.kfp.render.python.scopes import dotted
from kgen.systems.kfp.render.steps import BaseStep
from kgen.systems.kfp.render.steps.python import PythonStep

_Change = tuple[str, str, Location]  # by which step, to what, and where


def lost_results(kinds: Mapping[str, BaseStep]) -> Iterator[Problem]:
    inputs: dict[tuple[type, Source], _Change] = {}
    variables: dict[Variable, _Change] = {}
    for name, kind in kinds.items():
        bound = {key: (type(each), each) for key, each in kind.sources.items() if type(each) is not Constant}
        yield from (_changed_input(*inputs.pop(source), name) for source in bound.values() if source in inputs)
        if not isinstance(kind, PythonStep):
            continue
        changes, returned = Changes(kind.bundle, kind.function.node), _returned(kind)
        own = changes.variables()
        # A step that sets the variable too, as with a cache that fills on first use, does not count on another.
        for variable in [each for each in variables if each not in own and each in changes.read]:
            yield _changed_variable(*variables.pop(variable), name)
        variables |= {variable: (name, variable[1], at) for variable, at in own.items()}
        passed_on = {dotted(item) for each in returned for item in getattr(each, "elts", [each])}
        for argument, at in changes.arguments().items():
            if argument in bound and argument not in passed_on:
                inputs[bound[argument]] = (name, argument, at)
        if returned and not kind.step.outputs:
            message = f"{kind.name} returns a value, which no output of the step {name} names, so no step can get it"
            help = "name it under `outputs`; a later step then gets it by that name, in place of an earlier one"
            note = ("it is returned", kind.bundle.main.file.at(returned[0]))
            yield warning("pipeline/unnamed-result", kind.at._replace(key=True), message, help, note)


def _returned(step: PythonStep) -> list[ast.expr]:
    """A constant, such as an exit status, is no result."""
    values = (each.value for each in step.returns.statements)
    return [each for each in values if each and not isinstance(each, ast.Constant)]


def _changed_input(step: str, argument: str, at: Location, later: str) -> Problem:
    message = f"the step {step} changes its own copy of {argument}, so the step {later} gets it unchanged"
    help = f"return {argument} and name it under the step's `outputs`; or, if the change is its own, work on a copy"
    return warning("pipeline/lost-change", at, message, help)


def _changed_variable(step: str, name: str, at: Location, later: str) -> Problem:
    message = f"the step {step} changes {name} in its own pod, so the step {later} does not see that"
    help = f"return the value, name it under the step's `outputs`, and take it as an argument in {later}"
    return warning("pipeline/lost-change", at, message, help)
