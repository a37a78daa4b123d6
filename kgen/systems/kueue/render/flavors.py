"""Platforms as ResourceFlavors and Topologies."""

from __future__ import annotations

from kgen.core import names
from kgen.core.findings import KeyPath, error
from kgen.core.objects import Object, Origins, compact
from kgen.engine.render.context import Context
from kgen.engine.render.placement import tolerations_for
from kgen.model.platforms import Platform, Topology
from kgen.systems.kueue.render.api import api
from kgen.systems.kueue.render.quota import platforms_of


def render_flavors(ctx: Context) -> None:
    """An external queue's flavors are rendered too, unless their platforms are external themselves."""
    holders = (*ctx.config.queues.values(), *ctx.config.cohorts.values())
    used = {name for holder in holders for name in platforms_of(holder)}
    topologies: dict[str, Object] = {}
    for key, platform in ctx.config.platforms.items():
        if key in used or platform.flavor or platform.external:
            ctx.objects.append(_flavor(ctx, platform, ("platforms", key), topologies))
        elif platform.patch or platform.annotations:
            at = ("platforms", key, platform.patch[0].key if platform.patch else "annotations")
            message = f"no queue uses {key}, so there is no ResourceFlavor to take its {at[-1]}"
            ctx.problems.append(error("input/key-has-no-effect", at, message, "add flavor: true, or remove it"))
    ctx.objects += topologies.values()


def _flavor(ctx: Context, platform: Platform, at: KeyPath, topologies: dict[str, Object]) -> Object:
    name = ctx.name_of(platform, at)
    topology_name = platform.topology and (platform.topology.name or name)
    if platform.topology and topology_name:
        topology = _topology(ctx, platform.topology, topology_name, (*at, "topology"))
        topology.external = platform.external or not platform.topology.levels
        _share(ctx, topologies, topology)
    spec = {"nodeLabels": platform.selector, "tolerations": tolerations_for(platform), "topologyName": topology_name}
    origins: Origins = {
        ("spec", "nodeLabels"): (*at, "labels"),
        ("spec", "tolerations"): (*at, "taints"),
        ("spec", "topologyName"): (*at, "topology"),
    }
    if platform.arch:
        origins["spec", "nodeLabels", names.ARCH_LABEL] = (*at, "arch")
    return ctx.make(
        api(ctx).version, "ResourceFlavor", platform, at, compact({"spec": compact(spec)}), origins, name=name
    )


def _topology(ctx: Context, topology: Topology, name: str, at: KeyPath) -> Object:
    fields = {"spec": {"levels": [{"nodeLabel": level} for level in topology.levels]}} if topology.levels else {}
    return ctx.make(api(ctx).version, "Topology", topology, at, fields, {("spec",): at}, name=name)


def _share(ctx: Context, topologies: dict[str, Object], topology: Object) -> None:
    """Platforms may name one Topology, and some of them leave its levels to another."""
    first = topologies.setdefault(topology.name, topology)
    if "spec" in first.body and "spec" in topology.body and first.body != topology.body:
        message = f"the topology {topology.name} is defined twice, in different ways"
        note = ("it is first defined", first.at())
        ctx.problems.append(error("input/duplicate-object", topology.at(), message, "give one another name", note))
    elif first.external and "spec" in topology.body:
        topologies[topology.name] = topology
