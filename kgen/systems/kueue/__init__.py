"""Kueue: queues, quota and admission."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen.core.systems import Release, System
from kgen.core.versions import Version

if TYPE_CHECKING:
    from kgen.model.config import Config

GROUP = "kueue.x-k8s.io"
_CRDS = (
    *("admissionchecks", "clusterqueues", "cohorts", "localqueues", "multikueueclusters", "multikueueconfigs"),
    *("provisioningrequestconfigs", "resourceflavors", "topologies", "workloadpriorityclasses", "workloads"),
)
_LAST_PATCHES = {14: 8, 15: 8, 16: 9, 17: 8, 18: 6, 19: 2}


def _releases(config: Config) -> Iterator[Release]:
    version, files = config.cluster.kueue.version, (f"config/components/crd/bases/{GROUP}_{x}.yaml" for x in _CRDS)
    yield Release("Kueue", version, "kubernetes-sigs/kueue", f"v{version.patched(_LAST_PATCHES)}", tuple(files))


OLDEST, NEWEST = Version(0, 14), Version(0, 19)
SYSTEM = System("Kueue", (GROUP,), _releases, (OLDEST, NEWEST), always_checks=True)
