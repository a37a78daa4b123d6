"""The service and its configs."""

from __future__ import annotations

from kgen.core.findings import KeyPath, dotted
from kgen.core.kinds import Frozen, Kind, Wave
from kgen.core.objects import Json, dig, mapping, text
from kgen.systems.llmisvc import CONFIG, GROUP, SERVICE
from kgen.systems.llmisvc.pods import marks, workloads
from kgen.systems.llmisvc.presets import DECODE, PREFILL, SCHEDULER, group_size

_DOWN = "move its traffic, as it will be down"


def _size(root: KeyPath) -> Frozen:
    """The webhook compares the services alone, without their configs."""

    def is_allowed(*bodies: Json) -> bool:
        parts = [dig(body, *root) for body in bodies]
        return None in parts or group_size(parts[0]) == group_size(parts[1])

    return Frozen((dotted((*root, "parallelism")),), _DOWN, unless=is_allowed)


def _selector(root: KeyPath) -> Frozen:
    """The controller puts every label of a Deployment's pods into its selector, which cannot change."""

    def is_allowed(*bodies: Json) -> bool:
        is_deployment = all(dig(body, *root) is not None and dig(body, *root, "worker") is None for body in bodies)
        return not is_deployment or marks(bodies[0], root, "labels") == marks(bodies[1], root, "labels")

    return Frozen((dotted((*root, "labels")), "metadata.labels"), _DOWN, unless=is_allowed)


def _as_stored(body: Json, api_version: str) -> Json:
    """The webhook names the model after the service."""
    model = mapping(body, "spec", "model")
    if not model or model.get("name"):
        return body
    return body | {"spec": body["spec"] | {"model": model | {"name": text(body, "metadata", "name")}}}


KINDS = {
    (GROUP, SERVICE): Kind(
        workloads,
        Wave.SERVICES,
        frozen=(*map(_size, (DECODE, PREFILL)), *map(_selector, (DECODE, PREFILL, SCHEDULER))),
        canonical=_as_stored,
    ),
    (GROUP, CONFIG): Kind(is_setting=True),
}
