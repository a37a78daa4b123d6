"""ClusterQueues, LocalQueues, Cohorts, WorkloadPriorityClasses and AdmissionChecks."""

from __future__ import annotations

from collections.abc import Mapping

from kgen.core.findings import KeyPath, error
from kgen.core.objects import Json, Object, Origins, compact
from kgen.engine.render.context import Context
from kgen.model.types import Entry
from kgen.systems.kueue.model import Queue
from kgen.systems.kueue.render.api import api
from kgen.systems.kueue.render.quota import resource_groups


def render_queues(ctx: Context) -> None:
    for key, queue in ctx.config.queues.items():
        cluster_queue = _cluster_queue(ctx, queue, ("queues", key))
        local_queues = _local_queues(ctx, queue, cluster_queue.name, ("queues", key))
        ctx.objects += [cluster_queue, *local_queues]
        ctx.local_queues |= {(local.namespace, local.name): key for local in local_queues}


def render_cohorts(ctx: Context) -> None:
    for key, cohort in ctx.config.cohorts.items():
        at = ("cohorts", key)
        origins: Origins = {("spec",): at, ("spec", "parentName"): (*at, "parent")}
        spec = {
            "parentName": _name_in(ctx.config.cohorts, cohort.parent),
            "resourceGroups": resource_groups(ctx, cohort, at, cohort.parent is not None, origins),
            "fairSharing": cohort.fair_sharing and cohort.fair_sharing.written(),
        }
        ctx.objects.append(ctx.make(api(ctx).version, "Cohort", cohort, at, {"spec": compact(spec)}, origins))


def render_priorities(ctx: Context) -> None:
    for key, priority in ctx.config.priorities.items():
        fields = compact({"value": priority.value, "description": priority.description})
        obj = ctx.make(api(ctx).version, "WorkloadPriorityClass", priority, ("priorities", key), fields)
        _add_if_it_has(ctx, obj, "value", obj.body)


def render_checks(ctx: Context) -> None:
    for key, check in ctx.config.admission_checks.items():
        at = ("admissionChecks", key)
        spec = compact(
            {"controllerName": check.controller_name, "parameters": check.parameters and check.parameters.written()}
        )
        obj = ctx.make(api(ctx).version, "AdmissionCheck", check, at, {"spec": spec}, {("spec",): at})
        _add_if_it_has(ctx, obj, "controllerName", obj.body.get("spec"))


def _add_if_it_has(ctx: Context, obj: Object, key: str, fields: object) -> None:
    """An external object may leave out even what upstream requires."""
    ctx.objects.append(obj)
    if not obj.external and not (isinstance(fields, dict) and key in fields):
        help = f"add {key}, or external: true if someone else owns the {obj.kind}"
        ctx.problems.append(error("input/missing-key", obj.at(), f"the key {key} is missing", help))


def _cluster_queue(ctx: Context, queue: Queue, at: KeyPath) -> Object:
    spelling = api(ctx)
    origins: Origins = {
        ("spec",): at,
        ("spec", spelling.cohort_field): (*at, "cohort"),
        ("spec", "namespaceSelector"): (*at, "namespaces"),
        ("spec", "queueingStrategy"): (*at, "strategy"),
        ("spec", "admissionChecksStrategy"): at,
    }
    fungibility = queue.flavor_fungibility.written() if queue.flavor_fungibility else {}
    checks = [
        compact(
            {
                "name": _name_in(ctx.config.admission_checks, check.name),
                "onFlavors": [_name_in(ctx.config.platforms, platform) for platform in check.on_flavors],
            }
        )
        for check in queue.admission_checks
    ]
    spec = compact({spelling.cohort_field: _name_in(ctx.config.cohorts, queue.cohort)}) | _admitted(queue)
    spec |= compact(
        {
            "queueingStrategy": queue.strategy,
            "preemption": queue.preemption and queue.preemption.written(),
            "flavorFungibility": {
                key: value if value == "TryNextFlavor" else spelling.stop_search.get(key, value)
                for key, value in fungibility.items()
            },
            "fairSharing": queue.fair_sharing and queue.fair_sharing.written(),
            "stopPolicy": queue.stop_policy,
            "admissionChecksStrategy": compact({"admissionChecks": checks}),
            "resourceGroups": resource_groups(ctx, queue, at, queue.cohort is not None, origins),
        }
    )
    return ctx.make(spelling.version, "ClusterQueue", queue, at, {"spec": spec}, origins)


def _admitted(queue: Queue) -> Json:
    """To Kueue an empty selector admits everyone, and an absent one nobody."""
    namespaces = queue.namespaces
    if "namespaces" not in queue.model_fields_set and queue.local_queues:
        lists = [local.namespaces for local in queue.local_queues.values()]
        namespaces = sum(lists, ()) if all(lists) else None
    if namespaces is None:
        return {"namespaceSelector": {}}
    named = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": sorted(set(namespaces))}
    return {"namespaceSelector": {"matchExpressions": [named]}} if namespaces else {}


def _local_queues(ctx: Context, queue: Queue, name: str, at: KeyPath) -> list[Object]:
    version, fields = api(ctx).version, {"spec": {"clusterQueue": name}}
    if queue.local_queues is not None:
        return [
            ctx.make(version, "LocalQueue", local, (*at, "localQueues", key), fields, namespace=namespace)
            for key, local in queue.local_queues.items()
            for namespace in dict.fromkeys(local.namespaces or [""])
        ]
    return [
        Object(
            {"apiVersion": version, "kind": "LocalQueue", "metadata": {"name": name, "namespace": namespace}, **fields},
            {(): (*at, "namespaces", index)},
        )
        for namespace, index in {namespace: index for index, namespace in enumerate(queue.namespaces or ())}.items()
    ]


def _name_in(entries: Mapping[str, Entry], key: str | None) -> str | None:
    """The object's name for a reference, which need not have an entry."""
    return (entries[key].name if key and key in entries else None) or key
