"""How each release of Kueue spells things."""

from __future__ import annotations

from typing import NamedTuple

from kgen.core.versions import since
from kgen.engine.render.context import Context


class Api(NamedTuple):
    version: str
    cohort_field: str
    stop_search: dict[str, str]  # by key of flavorFungibility, its value that is not TryNextFlavor


_APIS = {
    (0, 14): Api("kueue.x-k8s.io/v1beta1", "cohort", {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}),
    (0, 15): Api(
        "kueue.x-k8s.io/v1beta2", "cohortName", {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "MayStopSearch"}
    ),
}


def api(ctx: Context) -> Api:
    return since(_APIS, ctx.config.cluster.kueue.version)
