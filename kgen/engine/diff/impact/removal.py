"""What becomes of an object that leaves git, and of a claim that shrinks."""

from __future__ import annotations

from kgen.core.objects import dig
from kgen.core.quantity import Quantity
from kgen.core.systems import kind_of
from kgen.engine.diff.changes import Level
from kgen.engine.diff.pairs import Pair, delete_command


def explain_removal(pair: Pair) -> None:
    row = kind_of(*pair.kind)
    if pair.action == "keep":
        pair.say(Level.INFORMS, f"to delete it{row.holds and f', and {row.holds}'}: `{delete_command(pair.identity)}`")
    elif pair.action == "delete" and row.holds:
        level = Level.DISRUPTS if row.owner else Level.BREAKS
        pair.say(level, f"nothing marks it to be kept, so it goes, and with it {row.holds}")
    elif pair.kind == ("", "PersistentVolumeClaim") and pair.before and pair.after:
        bodies = (pair.before, pair.after.body)
        old, new = (Quantity.maybe(dig(each, "spec", "resources", "requests", "storage")) for each in bodies)
        if old is not None and new is not None and new < old:
            help = "keep its size, or copy the data to a claim of another name"
            pair.say(Level.BLOCKS, f"a claim cannot shrink, from {old} to {new}: {help}")
