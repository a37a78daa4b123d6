"""What follows from the Argo CD Application or the Flux Kustomization that applied an object last."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from kgen.core.names import ENVIRONMENT_LABEL
from kgen.core.objects import Json, mapping, text
from kgen.engine.diff.changes import Level
from kgen.engine.diff.compare import Field
from kgen.engine.diff.live import Live
from kgen.engine.diff.ownership import Applier
from kgen.engine.diff.pairs import Pair
from kgen.systems.gitops.added_metadata import TRACKING, deletes_its_objects
from kgen.systems.gitops.marks import FLUX_NAME, prune_choice

KEEP_THEIR_KEYS = "To keep them, use cluster.knative.install: job, or external"
_MARKS = {"argocd": ("annotations", TRACKING), "flux": ("labels", FLUX_NAME)}


def explain_owners(pairs: Iterable[Pair], ours: Collection[str], live: Live) -> None:
    """`ours` names the environment's own apps, if it renders any."""
    for pair in pairs:
        if pair.before and pair.after and pair.after.shared and not pair.after.external:
            _explain_shared(pair, pair.before, ours, live.tool)
        elif pair.before and pair.fields and live.tool == "flux":
            owner = live.added.kustomization(pair.before)
            was_kgens = text(owner, "metadata", "labels", ENVIRONMENT_LABEL)
            if (
                was_kgens
                and text(owner, "metadata", "name") not in ours
                and deletes_its_objects(mapping(owner, "spec"))
            ):
                explain_old_name(pair)


def explain_old_name(pair: Pair) -> None:
    """The object's Kustomization goes, and deletes what it applied."""
    if pair.before and not pair.after_is_partial and prune_choice(pair.before, "flux") is not False:
        cause = (
            "Flux deletes it with the Kustomization of the environment's old name, which lacks deletionPolicy: Orphan"
        )
        pair.say(Level.BREAKS, f"{cause}. Render and sync under the old name first")


def _explain_shared(pair: Pair, stored: Json, ours: Collection[str], tool: str | None) -> None:
    for path in (path for key, path in _MARKS.items() if tool in (key, None)):
        mark = text(stored, "metadata", *path)
        owner = mark.partition(":")[0].rpartition("_")[2]
        # An app that applies client-side, as only Argo CD's can, leaves kgen's marks in place.
        if owner and owner not in ours and ((ours and tool == "argocd") or not Applier(stored, True, tool).synced):
            pair.fields.append(Field(("metadata", *path), mark, None))
            message = f"the app {owner} also applies this object, so each sync erases the keys of the other"
            pair.say(Level.BREAKS, f"{message}. {KEEP_THEIR_KEYS}")
