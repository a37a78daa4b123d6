"""What a change does to a search."""

from __future__ import annotations

from kgen.engine.diff.changes import Level
from kgen.engine.diff.compare import compare
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.pairs import conditions
from kgen.engine.diff.successors import stem, successors
from kgen.systems.katib.trials import GROUP

_EXPERIMENT = (GROUP, "Experiment")
_IN_PLACE = "only trials.max, trials.parallel and trials.maxFailed can be edited in place"


def explain(comparison: Comparison) -> None:
    for pair, old, new in successors(comparison, _EXPERIMENT, stem):
        pair.fields = compare(old.body | {"metadata": {}}, new.body | {"metadata": {}})
        pair.say(Level.DISRUPTS, f"this edit starts a new search, without the trials of {old.name}; {_IN_PLACE}")
    for pair in (pair for pair in comparison.pairs if pair.kept and pair.kind == _EXPERIMENT):
        stored = comparison.stored(pair)
        if "True" not in map(conditions(stored).get, ("Succeeded", "Failed")):
            state = "its search is unfinished, and" if stored else "if its search is unfinished, it"
            pair.say(Level.DISRUPTS, f"{state} goes on starting trials")
