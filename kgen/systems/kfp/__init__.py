"""Kubeflow Pipelines."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen.core.systems import Release, System
from kgen.core.versions import Version

if TYPE_CHECKING:
    from kgen.model.config import Config

GROUP = "pipelines.kubeflow.org"
_CRDS = tuple(f"manifests/kustomize/base/crds/{GROUP}_{name}.yaml" for name in ("pipelines", "pipelineversions"))
_LAST_PATCHES = {14: 4, 16: 1}


def _releases(config: Config) -> Iterator[Release]:
    if (version := config.cluster.kfp.version) >= (2, 5):  # the first with CRDs; the server's next release was 2.14
        tag = version.patched(_LAST_PATCHES) if version >= (2, 14) else "2.5.0"
        yield Release("KFP", version, "kubeflow/pipelines", tag, _CRDS)


OLDEST, NEWEST = Version(2, 4), Version(2, 17)
SYSTEM = System("KFP", (GROUP,), _releases, (OLDEST, NEWEST), always_checks=True)
