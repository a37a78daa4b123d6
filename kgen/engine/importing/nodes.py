"""What a cluster's nodes say of a platform."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction

from kgen.core import names
from kgen.core.objects import Json, entries, mapping, text
from kgen.core.quantity import ZERO, Quantity
from kgen.engine.importing.draft import amount, resource_key, texts

# Taints that come and go with a node's state.
_PASSING = (
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "node.cilium.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "karpenter.sh/",
)
_CONTROL_PLANE = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")
_POOL_LABELS = (
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "kubernetes.azure.com/agentpool",
    "karpenter.sh/nodepool",
    "node.kubernetes.io/instance-type",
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
        found = self._with(selector)
        if not found:
            return {}
        taints = [_taints(node) for node in found]
        shared = [taint for taint in taints[0] if all(taint in others for others in taints)]
        return {"nodes": len(found), "node": _size(found), "taints": shared}

    def beyond(self, selectors: Iterable[dict[str, str]]) -> Iterator[tuple[dict[str, str], Nodes]]:
        """The worker nodes that none of the selectors picks, by pool. Each pool comes with its label, if it has one."""
        picked = {id(node) for selector in selectors for node in self._with(selector)}
        pools: dict[tuple[tuple[str, str], ...], list[Json]] = {}
        for node in self.nodes:
            labels = texts(node, "metadata", "labels")
            if id(node) not in picked and not any(taint.startswith(_CONTROL_PLANE) for taint in _taints(node)):
                pools.setdefault(tuple((key, labels[key]) for key in _POOL_LABELS if key in labels)[:1], []).append(
                    node
                )
        return ((dict(label), Nodes(nodes)) for label, nodes in pools.items())

    def _with(self, selector: dict[str, str]) -> list[Json]:
        fewest = min((self._by_label.get(label, []) for label in selector.items()), key=len, default=self.nodes)
        return [node for node in fewest if selector.items() <= texts(node, "metadata", "labels").items()]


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
