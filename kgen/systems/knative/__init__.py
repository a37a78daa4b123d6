"""Knative Serving: what it takes of a pod, and its feature flags."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen.core.systems import Release, System
from kgen.core.versions import Version

if TYPE_CHECKING:
    from kgen.model.config import Config

GROUP, OPERATOR = "serving.knative.dev", "operator.knative.dev"


def _releases(config: Config) -> Iterator[Release]:
    """Knative 1.N is the Go module's v0.(N+27)."""
    version = config.cluster.knative.version
    tag = f"v0.{version.minor + 27}.0" if version.major == 1 else f"knative-v{version}.0"
    yield Release("Knative", version, "knative/serving", tag, ("config/core/300-resources/service.yaml",))
    if config.cluster.knative.install == "operator" and version >= (1, 3):
        files = (f"config/crd/bases/{OPERATOR}_knativeservings.yaml",)
        yield Release("Knative's operator", version, "knative/operator", tag, files)


OLDEST, NEWEST = Version(1, 0), Version(1, 23)
SYSTEM = System("Knative", (GROUP, OPERATOR), _releases, (OLDEST, NEWEST), always_checks=True)
