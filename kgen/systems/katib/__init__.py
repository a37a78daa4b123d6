"""Katib: hyperparameter searches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen.core.systems import Release, System
from kgen.core.versions import Version

if TYPE_CHECKING:
    from kgen.model.config import Config

GROUP = "kubeflow.org"


def _releases(config: Config) -> Iterator[Release]:
    version, files = config.cluster.katib.version, ("manifests/v1beta1/components/crd/experiment.yaml",)
    yield Release("Katib", version, "kubeflow/katib", f"v{version}.0", files)


OLDEST, NEWEST = Version(0, 16), Version(0, 19)
SYSTEM = System("Katib", (GROUP,), _releases, (OLDEST, NEWEST))
