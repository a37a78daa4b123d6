"""The controllers that sync what kgen renders."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen.core.systems import Release, System
from kgen.core.versions import Version

if TYPE_CHECKING:
    from kgen.model.config import Config

FLUX = "kustomize.toolkit.fluxcd.io"


def _releases(config: Config) -> Iterator[Release]:
    """kgen.yaml gives no version for these."""
    if config.gitops and config.gitops.tool == "argocd":
        yield Release("Argo CD", Version(3, 5), "argoproj/argo-cd", "v3.5.1", ("manifests/crds/application-crd.yaml",))
    elif config.gitops:
        files = (f"config/crd/bases/{FLUX}_kustomizations.yaml",)
        yield Release("Flux's kustomize-controller", Version(1, 9), "fluxcd/kustomize-controller", "v1.9.4", files)


SYSTEM = System("Argo CD and Flux", ("argoproj.io", FLUX), _releases)
