"""A live cluster as input, read with get and list alone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kgen.cluster import Cluster
from kgen.core.findings import KgenError
from kgen.core.objects import Json, Object, mapping
from kgen.core.systems import kind_of
from kgen.engine.importing.importer import Input


def read_cluster(cluster: Cluster) -> Input:
    """The systems' kinds, without what is on its way out."""
    found = Input(cluster.context)
    kinds = [(group, kind) for each in found.importers for group in each.kinds for kind in each.kinds[group]]
    if not (resources := [resource for key in kinds if (resource := cluster.resource(*key))]):
        titles = " nor ".join(each.title for each in found.importers if each.kinds)
        message = f"the cluster of the context {cluster.context} has neither {titles}"
        raise KgenError(message, "choose another with --context; see `kubectl config get-contexts`")
    for obj in (Object(body, {(): ()}) for items in cluster.each(cluster.list, resources) for body in items):
        if "deletionTimestamp" not in mapping(obj.body, "metadata"):
            kind = kind_of(obj.group, obj.kind)
            canonical = kind.canonical(obj.body, obj.api_version) if kind.canonical else obj.body
            _strip(mapping(obj.body, "spec"), mapping(canonical, "spec"), kind.defaults, "spec")
            found.objects.append(obj)
    if nodes := cluster.resource("", "Node"):
        found.nodes = found.if_allowed(lambda: cluster.list(nodes), "the platforms have no sizes") or []
    for importer in found.importers:
        importer.read_cluster(cluster)
    return found


def _strip(fields: Json, canonical: Json, defaults: Mapping[str, Mapping[str, Any]], name: str) -> None:
    """Take out what the server filled in, in the map of this name and below. A map that had only that goes too."""
    own = defaults.get(name, {})
    for key, value in list(fields.items()):
        if isinstance(value, dict):
            _strip(value, mapping(canonical, key), defaults, key)
        if (key in own and canonical.get(key) == own[key]) or (key in defaults and value == {}):
            del fields[key]
