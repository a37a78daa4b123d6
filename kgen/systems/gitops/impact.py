"""Argo CD and Flux in a diff."""

from __future__ import annotations

from kgen.core.objects import Identity, Json, text
from kgen.core.waves import Wave, wave_of
from kgen.core.words import listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.hooks import Folder
from kgen.engine.diff.pairs import conditions
from kgen.systems.gitops import FLUX
from kgen.systems.gitops.marks import FLUX_NAME, PRUNE_LAST, options_of
from kgen.systems.gitops.syncer import TRACKING
from kgen.systems.gitops.syncer import Syncer as Syncer

_BY_HAND = "no sync of cluster/ applies this: apply it where the controller's objects are kept"
FOLDERS = {"gitops": Folder(lambda entry: ("gitops",), _BY_HAND)}
MARKS = {TRACKING, "argocd.argoproj.io/installation-id", "argocd.argoproj.io/instance", FLUX_NAME, f"{FLUX}/namespace"}
UNSYNCED = {("argoproj.io", "Application"), (FLUX, "Kustomization")}


def explain(comparison: Comparison) -> None:
    """What a deletion waits for."""
    pairs, is_flux = comparison.pairs, comparison.config.gitops and comparison.config.gitops.tool == "flux"

    unready = [str(p.identity) for p in pairs if p.after and _is_unready(p.identity, comparison.stored(p))]
    for pair in (pair for pair in pairs if pair.action == "delete"):
        waits = wave_of(pair.identity) is Wave.SERVICES if is_flux else PRUNE_LAST in options_of(pair.before or {})
        if waits and unready and not is_flux:
            message = f"it stays, and Argo CD syncs no later commit, until these are ready: {listing(unready)}"
            pair.say(Level.DISRUPTS, message)
        elif waits:
            pair.say(Level.INFORMS, "it stays until every service is ready")


def _is_unready(identity: Identity, stored: Json) -> bool:
    if not stored or wave_of(identity) is not Wave.SERVICES:
        return False
    status = conditions(stored)
    if identity[:2] == ("batch", "Job"):
        return status.get("Complete") != "True"
    is_pending = text(stored, "status", "phase") == "Pending"
    return is_pending or any(status.get(each, "True") != "True" for each in ("Ready", "Available"))
