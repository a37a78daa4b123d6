"""KServe: inference services."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen.core.systems import Release, System
from kgen.core.versions import Version

if TYPE_CHECKING:
    from kgen.model.config import Config

GROUP = "serving.kserve.io"
_CRDS = ("inferenceservices", "servingruntimes", "clusterservingruntimes")
_LAST_PATCHES = {15: 2, 17: 1, 18: 1}


def _releases(config: Config) -> Iterator[Release]:
    version, files = config.cluster.kserve.version, (f"config/crd/full/{GROUP}_{name}.yaml" for name in _CRDS)
    yield Release("KServe", version, "kserve/kserve", f"v{version.patched(_LAST_PATCHES)}", tuple(files))


OLDEST, NEWEST = Version(0, 15), Version(0, 20)
SYSTEM = System("KServe", (GROUP,), _releases, (OLDEST, NEWEST))
