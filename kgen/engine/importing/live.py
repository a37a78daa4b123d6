"""A live cluster as input, read with get and list alone."""

from __future__ import annotations

from kgen.cluster import Cluster
from kgen.core.findings import KgenError
from kgen.core.objects import Json, Object, mapping
from kgen.engine.importing.importer import Input


def read_cluster(cluster: Cluster) -> Input:
    """The systems' kinds, without what is on its way out."""
    found = Input(cluster.context)
    kinds = {
        (group, kind): filled
        for each in found.importers
        for group, rows in each.kinds.items()
        for kind, filled in rows.items()
    }
    if not (resources := [resource for key in kinds if (resource := cluster.resource(*key))]):
        titles = " nor ".join(each.title for each in found.importers if each.kinds)
        message = f"the cluster of the context {cluster.context} has neither {titles}"
        raise KgenError(message, "choose another with --context; see `kubectl config get-contexts`")
    for obj in (Object(body, {(): ()}) for items in cluster.each(cluster.list, resources) for body in items):
        if "deletionTimestamp" not in mapping(obj.body, "metadata"):
            _strip(mapping(obj.body, "spec"), kinds[obj.group, obj.kind])
            found.objects.append(obj)
    if nodes := cluster.resource("", "Node"):
        found.nodes = found.if_allowed(lambda: cluster.list(nodes), "the platforms have no sizes") or []
    for importer in found.importers:
        importer.read_cluster(cluster)
    return found


def _strip(fields: Json, defaults: Json) -> None:
    """A map that is left empty goes too."""
    for key in defaults.keys() & fields.keys():
        if isinstance(defaults[key], list):
            if fields[key] in defaults[key]:
                del fields[key]
        elif isinstance(fields[key], dict):
            _strip(fields[key], defaults[key])
            if not fields[key]:
                del fields[key]
