"""What becomes of an object that leaves git, and of a claim that shrinks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from kgen.core.objects import Identity, Json, dig, entries, text
from kgen.core.quantity import Quantity
from kgen.core.systems import kind_of
from kgen.core.waves import Wave, wave_of
from kgen.core.words import listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.pairs import Pair, delete_command
from kgen.engine.diff.versions import EXPERIMENT, VERSION
from kgen.systems.gitops.marks import PRUNE_LAST, options_of

_CLAIM = ("", "PersistentVolumeClaim")


def explain_removals(pairs: Sequence[Pair], tool: str | None, stored: Mapping[Identity, Json]) -> None:
    """`stored` is what the cluster has, where one was read."""
    unready = [str(p.identity) for p in pairs if p.after and _is_unready(p.identity, stored.get(p.identity))]
    for pair in pairs:
        if pair.action == "keep":
            _explain_kept(pair, stored.get(pair.identity))
        elif pair.action == "delete" and pair.before:
            _explain_deleted(pair, pair.before, tool, unready)
        elif pair.kind == _CLAIM and pair.before and pair.after:
            bodies = (pair.before, pair.after.body)
            old, new = (Quantity.maybe(dig(each, "spec", "resources", "requests", "storage")) for each in bodies)
            if old is not None and new is not None and new < old:
                help = "keep its size, or copy the data to a claim of another name"
                pair.say(Level.BLOCKS, f"a claim cannot shrink, from {old} to {new}: {help}")


def _explain_kept(pair: Pair, stored: Json | None) -> None:
    if pair.kind == EXPERIMENT and not (_holds(stored, "Succeeded") or _holds(stored, "Failed")):
        state = "its search is unfinished, and" if stored else "if its search is unfinished, it"
        pair.say(Level.DISRUPTS, f"{state} goes on starting trials")
    loses = kind_of(*pair.kind).holds
    pair.say(Level.INFORMS, f"to delete it{loses and f', and {loses}'}: `{delete_command(pair.identity)}`")


def _explain_deleted(pair: Pair, body: Json, tool: str | None, unready: list[str]) -> None:
    if loses := kind_of(*pair.kind).holds:
        level = Level.DISRUPTS if pair.kind == VERSION else Level.BREAKS
        pair.say(level, f"nothing marks it to be kept, so it goes, and with it {loses}")
    if tool == "flux" and wave_of(pair.identity) is Wave.SERVICES:
        pair.say(Level.INFORMS, "it stays until every service is ready")
    elif tool != "flux" and PRUNE_LAST in options_of(body):
        if unready:
            message = f"it stays, and Argo CD syncs no later commit, until these are ready: {listing(unready)}"
            pair.say(Level.DISRUPTS, message)
        else:
            pair.say(Level.INFORMS, "it stays until every service is ready")


def _is_unready(identity: Identity, stored: Json | None) -> bool:
    if not stored or wave_of(identity) is not Wave.SERVICES:
        return False
    if identity[:2] == ("batch", "Job"):
        return not _holds(stored, "Complete")
    conditions = (each for _, each in entries(stored, "status", "conditions"))
    return text(stored, "status", "phase") == "Pending" or any(
        each.get("type") in ("Ready", "Available") and each.get("status") != "True" for each in conditions
    )


def _holds(stored: Json | None, condition: str) -> bool:
    conditions = entries(stored, "status", "conditions")
    return any((each.get("type"), each.get("status")) == (condition, "True") for _, each in conditions)
