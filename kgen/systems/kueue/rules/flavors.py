"""ResourceFlavors and Topologies."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Problem, error, warning
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import spelling
from kgen.systems.kubernetes.rules import labels
from kgen.systems.kueue.rules import GROUP
from kgen.systems.kueue.rules.quotas import GROUPS


@for_objects(GROUP, "ResourceFlavor")
def node_labels(obj: Object, state: DesiredState) -> Iterator[Problem]:
    written = mapping(obj.body, "spec", "nodeLabels")
    yield from labels.labels(written, obj.at, ("spec", "nodeLabels"))
    if text(obj.body, "spec", "topologyName") and not written:
        place = obj.at("spec", "topologyName")
        help = f"add {spelling(place, 'labels', 'nodeLabels')} that pick out its nodes"
        yield error("kueue/topology-without-labels", place, f"{obj.name} has a topology, and no node labels", help)


@for_objects(GROUP, "ResourceFlavor")
def taints(obj: Object, state: DesiredState) -> Iterator[Problem]:
    taken = set()
    for index, taint in entries(obj.body, "spec", "nodeTaints"):
        path, key, effect = ("spec", "nodeTaints", index), text(taint, "key"), text(taint, "effect")
        if "key" in taint and not labels.is_key(key):
            yield labels.invalid_key(obj.at(*path, "key"), taint["key"])
        yield from labels.label_value(text(taint, "value"), obj.at, (*path, "value"))
        if (key, effect) in taken:
            yield error("kueue/duplicate", obj.at(*path), f"the taint {key}:{effect} is listed twice", "remove one")
        elif any(_tolerates(each, taint) for _, each in entries(obj.body, "spec", "tolerations")):
            message = f"the flavor tolerates its own taint {key}, so the taint keeps no workload out"
            help = "remove the taint, or to admit only pods that tolerate it, remove the toleration"
            yield warning("kueue/no-effect", obj.at(*path), message, help)
        taken.add((key, effect))


@for_objects(GROUP, "ResourceFlavor")
def tolerations(obj: Object, state: DesiredState) -> Iterator[Problem]:
    """The CRD asks whether a field is there, where Kubernetes asks whether it is empty."""
    for index, written in entries(obj.body, "spec", "tolerations"):
        path = ("spec", "tolerations", index)
        # With an empty key that is written out, the CRD takes any operator.
        yield from labels.toleration(written | {"key": "key"} if written.get("key") == "" else written, obj.at, path)
        empty = [key for key in ("operator", "effect", "value") if written.get(key) == ""]
        for key in empty if written.get("operator") == "Exists" else (key for key in empty if key != "value"):
            message = f"a flavor's toleration cannot have an empty {key} here"
            yield error("kubernetes/invalid-toleration", obj.at(*path, key), message, f"remove {key}")


@for_objects(GROUP, "Topology")
def levels(obj: Object, state: DesiredState) -> Iterator[Problem]:
    written = [text(level, "nodeLabel") for level in sequence(obj.body, "spec", "levels")[:16]]
    for index, label in enumerate(written):
        place = obj.at("spec", "levels", index)
        if not isinstance(dig(obj.body, "spec", "levels", index, "nodeLabel"), str):
            continue  # the field has a finding of its own
        if not labels.is_key(label):
            yield labels.invalid_key(place, label)
        elif label in written[:index]:
            yield error("kueue/duplicate", place, f"the level {label} is listed twice", "remove one")
        elif label == names.HOSTNAME_LABEL != written[-1]:
            yield error("kueue/hostname-not-last", place, f"{label} can only be the last level", "move it to the end")
    if written and names.HOSTNAME_LABEL not in written:
        message = f"the levels end at {written[-1]}, so Kueue pools its nodes, and may admit a pod that fits none"
        yield warning(
            "kueue/no-hostname-level", obj.at("spec", "levels"), message, f"end them with {names.HOSTNAME_LABEL}"
        )


@for_objects(GROUP, "ClusterQueue")
def one_group_for_topology(obj: Object, state: DesiredState) -> Iterator[Problem]:
    groups = list(entries(obj.body, *GROUPS))
    if len(groups) < 2 or not any("cpu" in sequence(group, "coveredResources") for _, group in groups):
        return
    for number, group in groups:
        for index, flavor in entries(group, "flavors") if "cpu" not in sequence(group, "coveredResources") else ():
            if (name := text(flavor, "name")) in state.derived(_topology_aware):
                message = (
                    f"{name} has a topology, and a pod that uses it cannot take its cpu from another resource group"
                )
                place = obj.at(*GROUPS, number, "flavors", index)
                help = spelling(
                    place, "give it quota for cpu and memory too", "cover cpu, memory and GPUs in one group"
                )
                yield warning("kueue/topology-across-groups", place, message, help)


def _topology_aware(state: DesiredState) -> set[str]:
    return {obj.name for obj in state.of_kind(GROUP, "ResourceFlavor") if text(obj.body, "spec", "topologyName")}


def _tolerates(toleration: Json, taint: Json) -> bool:
    if any(text(toleration, key) not in ("", text(taint, key)) for key in ("key", "effect")):
        return False
    return toleration.get("operator") == "Exists" or text(toleration, "value") == text(taint, "value")
