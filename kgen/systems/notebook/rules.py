"""What the Notebook controller needs. Its pod gets the rules of every pod."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects
from kgen.engine.operators import name_problems, spec_problems
from kgen.engine.shapes.pods import POD
from kgen.systems.notebook import GROUP


@for_objects(GROUP, "Notebook")
def fields(notebook: Object, state: DesiredState) -> Iterator[Problem]:
    yield from name_problems(notebook, 52)  # a StatefulSet's name and a hash must fit in a label
    yield from spec_problems(notebook, {"template": {"spec": POD}}, "notebook/invalid-field")
