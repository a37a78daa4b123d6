"""What a cluster's nodes say of a platform."""

from __future__ import annotations

from fractions import Fraction

from kgen import names
from kgen.adopt.draft import amount, resource_key, texts
from kgen.objects import Json, entries, mapping, text
from kgen.quantity import ZERO, Quantity

# Taints that come and go with a node's state.
_PASSING = (
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "node.cilium.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "karpenter.sh/",
)
_ALIKE = Fraction(95, 100)  # nodes of one machine type differ a little in what they can allocate
_MEBIBYTE = Quantity.parse("1Mi")


class Nodes:
    def __init__(self, nodes: list[Json]) -> None:
        self.nodes = nodes
        self._by_label: dict[tuple[str, str], list[Json]] = {}
        for node in nodes:
            for label in texts(node, "metadata", "labels").items():
                self._by_label.setdefault(label, []).append(node)

    def facts(self, selector: dict[str, str]) -> Json:
        """`nodes`, `node` and `taints` of those with the labels. Nodes of several sizes give no `node`."""
        fewest = min((self._by_label.get(label, []) for label in selector.items()), key=len, default=self.nodes)
        found = [node for node in fewest if selector.items() <= texts(node, "metadata", "labels").items()]
        if not found:
            return {}
        taints = [_taints(node) for node in found]
        shared = [taint for taint in taints[0] if all(taint in others for others in taints)]
        return {"nodes": len(found), "node": _size(found), "taints": shared}


def _taints(node: Json) -> list[str]:
    return [
        text(taint, "key") + (f"={taint['value']}" if text(taint, "value") else "") + f":{text(taint, 'effect')}"
        for _, taint in entries(node, "spec", "taints")
        if not text(taint, "key").startswith(_PASSING)
    ]


def _size(nodes: list[Json]) -> Json:
    """The least that any of them has, so that what fits the platform fits every node."""
    sizes = [size for node in nodes if (size := mapping(node, "status", "allocatable"))]
    extended = sorted({name for size in sizes for name in size if names.is_extended_resource(name)})
    found: Json = {}
    for name in ("cpu", "memory", *extended, names.DISK) if sizes else ():
        amounts = [Quantity.maybe(size.get(name)) or ZERO for size in sizes]
        least = min(amounts)
        if least.nanos < _ALIKE * max(amounts).nanos:
            if name != names.DISK:
                return {}
        elif least:
            in_steps = name in ("memory", names.DISK) and least >= _MEBIBYTE
            found[str(resource_key(name))] = amount(str(_MEBIBYTE * (least // _MEBIBYTE) if in_steps else least))
    return found
