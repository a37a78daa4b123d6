"""Kueue's flavors, queues, cohorts, priorities and admission checks as entries."""

from __future__ import annotations

import json
from copy import deepcopy

from kgen.core import names
from kgen.core.objects import Json, Object, compact, dig, entries, mapping, sequence, text
from kgen.engine.importing.draft import Draft, amount, free_key, metadata_of, only, text_list, texts, typed
from kgen.engine.importing.platforms import platform_of, taint_for
from kgen.systems.kueue import GROUP
from kgen.systems.kueue.importing.quota import flavors_in, quota_of

_BY_NAME = {"key": "kubernetes.io/metadata.name", "operator": "In"}


def draft_kueue(draft: Draft) -> None:
    _draft_flavors(draft)
    for obj in draft.of_kind(GROUP, "WorkloadPriorityClass"):
        fields = {"value": typed(obj.body, int, "value"), "description": typed(obj.body, str, "description")}
        draft.add("priorities", obj, fields | metadata_of(obj))
    for obj in draft.of_kind(GROUP, "AdmissionCheck"):
        spec = mapping(obj.body, "spec")
        fields = {"controllerName": typed(spec, str, "controllerName"), "parameters": texts(spec, "parameters")}
        draft.add("admissionChecks", obj, fields | metadata_of(obj))
    for obj in draft.of_kind(GROUP, "Cohort"):
        spec = mapping(obj.body, "spec")
        parent = text(spec, "parentName") or None
        draft.add("cohorts", obj, {"parent": parent} | _holdings(draft, spec, bool(parent)) | metadata_of(obj))
    _draft_queues(draft)


def _draft_flavors(draft: Draft) -> None:
    """A Topology is written with the first flavor that names it."""
    topologies = {obj.name: obj for obj in draft.of_kind(GROUP, "Topology")}
    for obj in draft.of_kind(GROUP, "ResourceFlavor"):
        spec = mapping(obj.body, "spec")
        taints = [taint for toleration in sequence(spec, "tolerations") if (taint := taint_for(toleration))]
        fields = platform_of(texts(spec, "nodeLabels"), taints, draft.nodes)
        if name := text(spec, "topologyName"):
            fields["topology"] = _topology(draft, obj, name, topologies.pop(name, None))
        annotations = texts(obj.body, "metadata", "annotations")
        draft.add("platforms", obj, fields | {"flavor": True, "annotations": annotations})


def _topology(draft: Draft, flavor: Object, name: str, topology: Object | None) -> Json:
    levels = [text(level, "nodeLabel") for _, level in entries(topology and topology.body, "spec", "levels")]
    if topology is None or not levels or not all(map(names.is_label_key, levels)):
        return {"name": name}
    draft.claims["platforms", flavor.name, "topology"] = topology
    marks = {key: texts(topology.body, "metadata", key) for key in ("labels", "annotations")}
    return compact({"name": name if name != flavor.name else None, "levels": levels} | marks)


def _draft_queues(draft: Draft) -> None:
    local_queues: dict[str, list[Object]] = {}
    for obj in draft.of_kind(GROUP, "LocalQueue"):
        if target := text(obj.body, "spec", "clusterQueue"):
            local_queues.setdefault(target, []).append(obj)
    for obj in draft.of_kind(GROUP, "ClusterQueue"):
        spec = mapping(obj.body, "spec")
        cohort = text(spec, "cohort" if obj.api_version.endswith("v1beta1") else "cohortName") or None
        entry = draft.add("queues", obj, {"cohort": cohort})
        entry |= _admission(draft, obj.name, spec, local_queues.pop(obj.name, []))
        entry |= compact(_policies(draft, obj) | _holdings(draft, spec, bool(cohort)) | metadata_of(obj))
    for name, others in local_queues.items():
        entry = draft.refer("queues", name)
        if _are_default(name, others):
            entry["namespaces"] = [local.namespace for local in others]
        else:
            entry["localQueues"] = _local_queues(draft, name, others)


def _holdings(draft: Draft, spec: Json, in_cohort: bool) -> Json:
    for name in flavors_in(spec):
        draft.refer("platforms", name)
    quota = quota_of(spec, in_cohort, draft.section("platforms"))
    for name in quota.get("quota", ()):
        draft.section("platforms")[name].pop("flavor", None)  # being used is enough
    return quota | {"fairSharing": compact({"weight": amount(dig(spec, "fairSharing", "weight"))})}


def _policies(draft: Draft, obj: Object) -> Json:
    spec = mapping(obj.body, "spec")
    fungibility = texts(spec, "flavorFungibility")
    if obj.api_version.endswith("v1beta1"):  # where kgen spells this value otherwise
        fungibility = {key: value for key, value in fungibility.items() if value != "MayStopSearch"}
    for name in text_list(spec, "admissionChecks"):
        draft.refer("admissionChecks", name)
    return {
        "strategy": typed(spec, str, "queueingStrategy"),
        "preemption": deepcopy(mapping(spec, "preemption")),
        "flavorFungibility": fungibility,
        "stopPolicy": typed(spec, str, "stopPolicy"),
        "admissionChecks": _checks(draft, spec),
    }


def _checks(draft: Draft, spec: Json) -> list[Json | str]:
    checks: list[Json | str] = []
    for _, check in entries(spec, "admissionChecksStrategy", "admissionChecks"):
        if name := text(check, "name"):
            draft.refer("admissionChecks", name)
            flavors = text_list(check, "onFlavors")
            for flavor in flavors:
                draft.refer("platforms", flavor)
            checks.append({"name": name, "onFlavors": flavors} if flavors else name)
    return checks


def _admission(draft: Draft, name: str, spec: Json, local_queues: list[Object]) -> Json:
    """`namespaces` and `localQueues`. A selector of another form is patched over `all`."""
    admitted = _listed_namespaces(spec)
    homes = sorted({local.namespace for local in local_queues})
    if admitted == homes and _are_default(name, local_queues):
        return {"namespaces": admitted}
    if admitted is None and not local_queues:
        return {"namespaces": "all"} if spec.get("namespaceSelector") == {} else {}
    fields: Json = {} if admitted == homes else {"namespaces": "all" if admitted is None else admitted}
    return fields | {"localQueues": _local_queues(draft, name, local_queues)}


def _listed_namespaces(spec: Json) -> list[str] | None:
    """The namespaces of a selector in kgen's own form. With no selector, Kueue admits none."""
    if "namespaceSelector" not in spec:
        return []
    values = text_list(sequence(spec, "namespaceSelector", "matchExpressions"), 0, "values")
    own = {"matchExpressions": [_BY_NAME | {"values": sorted(set(values))}]}
    return values if values and spec["namespaceSelector"] == own else None


def _are_default(name: str, local_queues: list[Object]) -> bool:
    """Whether `namespaces` alone gives these."""
    return all(
        local.body["metadata"] == {"name": name, "namespace": local.namespace}
        and only(local.body, ("apiVersion", "kind", "metadata", "spec"))
        and only(local.body["spec"], ("clusterQueue",))
        for local in local_queues
    )


def _local_queues(draft: Draft, queue: str, local_queues: list[Object]) -> Json:
    """One entry for those that differ in their namespace alone."""
    alike: dict[tuple[bool, str], list[Object]] = {}
    for local in local_queues:
        alike.setdefault((bool(local.namespace), json.dumps(_without_place(local), sort_keys=True)), []).append(local)
    found: Json = {}
    for first, *rest in alike.values():
        key = first.name if first.name not in found else free_key(f"{first.name}-{first.namespace or 'any'}", found)
        namespaces = [local.namespace for local in (first, *rest) if local.namespace]
        found[key] = compact({"name": first.name if key != first.name else None, "namespaces": namespaces})
        found[key] |= metadata_of(first)
        draft.claims["queues", queue, "localQueues", key] = first
    return found


def _without_place(local: Object) -> Json:
    return local.body | {"metadata": {k: v for k, v in local.body["metadata"].items() if k != "namespace"}}
