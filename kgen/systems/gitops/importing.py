"""The marks of Argo CD and Flux on an input's objects."""

from __future__ import annotations

from kgen.core.objects import Object, mapping
from kgen.engine.importing.importer import Importer
from kgen.engine.render.context import Stage
from kgen.systems.gitops.marks import FLUX_APPLY, FLUX_NAME, SYNC_OPTIONS, without_marks
from kgen.systems.knative.importing import has_only_flags, holds_flags


class GitOpsImporter(Importer):
    stage = Stage.SYNC
    marks = ("argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", FLUX_NAME, "helm.toolkit.fluxcd.io/name")

    @staticmethod
    def clean(copy: Object, original: Object) -> None:
        """The partial config-features, or KnativeServing, that kgen renders is known by its marks."""
        metadata = dict(mapping(original.body, "metadata"))
        marks = mapping(metadata.pop("annotations", None))
        if (
            (FLUX_APPLY in marks or SYNC_OPTIONS in marks)
            and holds_flags(original)
            and not without_marks(original, True)
        ):
            copy.shared = has_only_flags(Object(original.body | {"metadata": metadata}, {}))
        if mapping(copy.body, "metadata", "annotations"):
            copy.body["metadata"]["annotations"] = without_marks(copy, copy.shared)


IMPORTER = GitOpsImporter
