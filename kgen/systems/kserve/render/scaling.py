"""A memory target means a percentage in both modes."""

from __future__ import annotations

from math import ceil

from kgen.core.objects import Json, Object, dig, entries, mapping
from kgen.core.quantity import Quantity

TARGET = "autoscaling.knative.dev/target"


def convert_memory_target(service: Object, component: str) -> None:
    """Knative reads the target as MiB, and KServe caps scaleTarget at 100, so the amount goes in Knative's annotation.

    This follows the patches, which may change the memory. A scaleTarget that one of them writes stays as it is.
    """
    root = ("spec", component)
    fields, origin = mapping(service.body, *root), service.at(*root, "scaleTarget").path
    if fields.get("scaleMetric") != "memory" or origin[-2:] != ("scale", "target"):
        return
    percent, requests = fields.get("scaleTarget"), _memory_requests(fields)
    if percent not in range(1, 101) or not requests or not requests[0]:
        return  # the rules say why
    mebibytes = ceil(sum(float(each) for each in requests if each) * fields["scaleTarget"] / (100 * 2**20))
    converted = {key: value for key, value in fields.items() if key != "scaleTarget"}
    converted["annotations"] = mapping(fields, "annotations") | {TARGET: str(mebibytes)}
    service.body = service.body | {"spec": service.body["spec"] | {component: converted}}
    service.origins[(*root, "annotations", TARGET)] = origin


def _memory_requests(fields: Json) -> list[Quantity | None]:
    """The main container's comes first."""
    containers = [fields["model"]] if "model" in fields else []
    containers += [each for _, each in entries(fields, "containers")]
    return [Quantity.maybe(dig(each, "resources", "requests", "memory")) for each in containers]
