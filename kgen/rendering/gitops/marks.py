"""The labels and annotations that say who owns an object, when it syncs, and whether it may be pruned."""

from __future__ import annotations

from collections.abc import Iterator

from kgen import names
from kgen.findings import Problem, error
from kgen.objects import Object, mapping, text
from kgen.waves import wave_of

SYNC_WAVE = "argocd.argoproj.io/sync-wave"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
FLUX_PRUNE = "kustomize.toolkit.fluxcd.io/prune"
FLUX_APPLY = "kustomize.toolkit.fluxcd.io/ssa"


def owner_labels(environment: str) -> dict[str, str]:
    return {names.MANAGED_BY_LABEL: "kgen", names.ENVIRONMENT_LABEL: environment}


def overwritten_labels(obj: Object, environment: str) -> Iterator[Problem]:
    """An included manifest simply changes hands, as it may be another tool's output."""
    if obj.source is None and (labels := mapping(obj.body, "metadata", "labels")):
        for key, value in owner_labels(environment).items():
            if labels.get(key, value) != value:
                message = f"kgen sets the label {key} to {value}, to know its own objects"
                yield error("input/key-has-no-effect", obj.at("metadata", "labels", key), message, "remove the label")


def mark(obj: Object, environment: str, tool: str | None) -> None:
    """With no tool chosen, mark for both. A sync wave that the user set stays."""
    metadata = dict(mapping(obj.body, "metadata"))
    annotations = dict(mapping(metadata, "annotations"))
    if tool != "flux":
        annotations.setdefault(SYNC_WAVE, str(wave_of(obj.identity).value))
        if obj.keep:
            own = [option for option in text(annotations, SYNC_OPTIONS).split(",") if option]
            options = ["ServerSideApply=true"] if obj.shared else []
            annotations[SYNC_OPTIONS] = ",".join(dict.fromkeys([*own, *options, "Prune=false", "Delete=false"]))
    if tool != "argocd" and obj.keep:
        annotations |= {FLUX_PRUNE: "disabled", FLUX_APPLY: "Merge"} if obj.shared else {FLUX_PRUNE: "disabled"}
    # What is not a map stays as it is, for the rules to refuse.
    if not obj.shared and isinstance(metadata.get("labels") or {}, dict):
        metadata["labels"] = mapping(metadata, "labels") | owner_labels(environment)
    if annotations and isinstance(metadata.get("annotations") or {}, dict):
        metadata.pop("annotations", None)
        metadata["annotations"] = annotations
    obj.body = obj.body | {"metadata": metadata}
