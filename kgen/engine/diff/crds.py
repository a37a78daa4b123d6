"""The schema of a custom kind, as the cluster has it, for its defaults."""

from __future__ import annotations

from kgen.cluster import Cluster, Refused, Resource
from kgen.core.objects import Json, entries, mapping, sequence


def schema_of(cluster: Cluster, resource: Resource) -> Json | None:
    """From its CRD, or else from the group's OpenAPI, which is larger and which every account may read."""
    what, path = f"read the schema of {resource}", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    for _, version in entries(_read(cluster, what, f"{path}/{resource}"), "spec", "versions"):
        if version.get("name") == resource.version:
            return mapping(version, "schema", "openAPIV3Schema")
    schemas = mapping(_read(cluster, what, f"/openapi/v3/apis/{resource.api_version}"), "components", "schemas")
    wanted = {"group": resource.group, "version": resource.version, "kind": resource.kind}
    found = (each for each in schemas.values() if wanted in sequence(each, "x-kubernetes-group-version-kind"))
    return next(found, None)


def _read(cluster: Cluster, what: str, path: str) -> Json:
    try:
        return cluster.read(what, path)
    except Refused as refused:
        if refused.status not in (403, 404):
            raise
        return {}
