"""Pair rendered objects with the cluster's, reading it a kind at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from kgen.cluster import Cluster, Refused, Resource
from kgen.core import names
from kgen.core.findings import KgenError
from kgen.core.objects import Identity, Json, Object, dig, entries, mapping, sequence, text
from kgen.core.systems import kind_of, systems_of
from kgen.core.waves import Wave, sets_flags
from kgen.core.words import counted, listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.crds import schema_of
from kgen.engine.diff.hooks import Syncer, hooks, union
from kgen.engine.diff.ownership import holds, live_differences
from kgen.engine.diff.pairs import Pair, leaving
from kgen.engine.schemas.folder import is_built_in

# Many, or given a Service's labels with no sign of their parent.
_UNSYNCED = frozenset({("", "Event"), ("events.k8s.io", "Event"), ("", "Endpoints")})
_CRD = "CustomResourceDefinition"


class Live:
    """An environment's objects in a cluster. `wanted` says which kinds must be readable."""

    def __init__(self, cluster: Cluster, syncer: Syncer, label: str, wanted: Sequence[Object]) -> None:
        self.cluster, self.syncer = cluster, syncer
        self.notes: list[str] = []
        self.objects: dict[Identity, Json] = {}
        self._ours: set[Identity] = set()
        self._selector = ",".join(f"{key}={value}" for key, value in syncer.labels(label).items())
        self._unread: list[Resource] = []
        self._schemas: dict[Resource, Json | None] = {}
        self._read(wanted)

    def resource(self, obj: Object) -> Resource | None:
        return self.cluster.resource(obj.group, obj.kind, obj.api_version.rpartition("/")[2])

    def identity(self, obj: Object) -> Identity:
        """With the namespace that the object will be in."""
        if resource := self.resource(obj):
            namespace = obj.namespace or self.syncer.namespace or self.cluster.namespace
            return Identity(resource.group, resource.kind, namespace if resource.namespaced else "", obj.name)
        return obj.identity

    def pairs(self, objects: Sequence[Object]) -> list[Pair]:
        """One for each object, changed or not, and one for each that is no longer among them."""
        coming = {
            (text(o.body, "spec", "group"), text(o.body, "spec", "names", "kind")) for o in objects if o.kind == _CRD
        }
        pairs = []
        for obj in objects:
            identity, resource = self.identity(obj), self.resource(obj)
            if obj.external or (resource in self._unread and sets_flags(identity)):
                continue
            live = self.objects.get(identity)
            schema = partial(self._schema, resource)
            fields = live_differences(live, self._sent(obj, live), self.syncer, schema) if live else []
            pairs.append(pair := Pair(identity, live, obj, fields))
            if pair.kind not in coming and (not resource or resource.api_version != obj.api_version):
                served = (
                    f"serves it as {resource.api_version}: check the versions under `cluster`"
                    if resource
                    else "lacks its CRD"
                )
                pair.say(Level.BLOCKS, f"the sync fails for {obj.api_version} {obj.kind}, as the cluster {served}")
        left = {identity: self.objects[identity] for identity in self._ours - {pair.identity for pair in pairs}}
        pairs += leaving(left, self.syncer)
        for add in hooks("in_cluster"):
            add(pairs, objects, self)
        for pair in pairs:
            pair.live = True
        return pairs

    def everyones(self, group: str, kind: str) -> list[Json]:
        """All objects of a kind, whoever made them; none, with a note, where the account may not list them."""
        resource = self.cluster.resource(group, kind)
        try:
            return self.cluster.list(resource) if resource else []
        except Refused as refused:
            if refused.status != 403:
                raise
            self.notes.append(f"not checked: what this does to others' {resource}, which the account may not list")
            return []

    def _schema(self, resource: Resource | None) -> Json | None:
        if not resource or is_built_in(resource.group):
            return None
        if resource not in self._schemas:
            self._schemas[resource] = schema_of(self.cluster, resource)
            if self._schemas[resource] is None:
                self.notes.append(f"defaults of {resource} may show as removed, as its schema cannot be read")
        return self._schemas[resource]

    def _sent(self, obj: Object, live: Json) -> Object:
        return self.syncer.sent(self._opened(obj, live) if "sops" in obj.body else obj, live, self)

    def _opened(self, obj: Object, live: Json) -> Object:
        """An object that SOPS encrypted, as if each of its values were the cluster's."""
        self.notes.append("not compared: the values that SOPS encrypted")
        body = {key: value for key, value in obj.body.items() if key not in ("sops", "stringData")}
        if "stringData" in obj.body:
            body["data"] = mapping(body, "data") | mapping(obj.body, "stringData")
        return Object(_decrypted(body, live), obj.origins)

    def _read(self, wanted: Sequence[Object]) -> None:
        groups = self.cluster.groups
        needed = {obj.group for obj in wanted} | {each for each in groups if systems_of(each) and not is_built_in(each)}
        served = self.cluster.each(lambda group: self._discover(group, group in needed), groups)
        kinds: dict[Resource, list[Object]] = defaultdict(list)
        for obj in wanted:
            if resource := self.resource(obj):
                kinds[resource].append(obj)
        skipped = _UNSYNCED | union("UNSYNCED") | {(resource.group, resource.kind) for resource in kinds}
        others = [
            r
            for each in served
            for r in each
            if {"list", "patch", "delete"} <= r.verbs and (r.group, r.kind) not in skipped
        ]
        order = [*sorted(kinds, key=lambda resource: -len(kinds[resource])), *others]
        self.cluster.each(
            lambda each: self._read_kind(each, kinds[each]) if each in kinds else self._sweep(each), order
        )
        if self._unread:
            own = sorted(str(each) for each in self._unread if _has_own_wave(each))
            rest = [counted(more, "other kind")] if (more := len(self._unread) - len(own)) else []
            self.notes.append(
                f"not searched for objects to prune, as the account may not list them: {', '.join(own + rest)}"
            )
        self.notes.sort()

    def _discover(self, group: str, needed: bool) -> list[Resource]:
        """An add-on's API that is down, as metrics often are, says nothing about the objects of a sync."""
        try:
            return self.cluster.resources(group, retry=needed)
        except Refused as refused:
            if needed or refused.status not in (403, 404, 503):
                raise
            self.notes.append(
                f"not searched for objects to prune: the API group {group}, which answers {refused.status}"
            )
            return []

    def _read_kind(self, resource: Resource, wanted: list[Object]) -> None:
        """First by the owner's labels, which is all that it takes after a sync. Then for whatever is still missing."""
        if all(obj.shared or sets_flags(obj.identity) for obj in wanted):
            self._sweep(resource)
            if resource in self._unread and not any(obj.shared for obj in wanted):
                return  # the flags themselves are compared
        else:
            self._keep(self._list(resource, wanted, self._selector), labelled=True)
        missing = [obj for obj in wanted if self.identity(obj) not in self.objects]
        if len(missing) == 1:
            found = self.cluster.get(resource, missing[0].name, self.identity(missing[0]).namespace)
            self._keep([found] if found else [], labelled=False)
        elif missing:
            self._keep(self._list(resource, missing, ""), labelled=False)

    def _list(self, resource: Resource, wanted: list[Object], selector: str) -> list[Json]:
        """In all namespaces; or for an account that has Roles alone, in those that the environment uses."""
        try:
            return self.cluster.list(resource, selector=selector)
        except Refused as refused:
            if refused.status != 403 or not resource.namespaced:
                raise
        namespaces = sorted({self.identity(obj).namespace for obj in wanted})
        found = [body for each in namespaces for body in self.cluster.list(resource, each, selector=selector)]
        if selector:
            self.notes.append(f"not searched for objects to prune: {resource} outside {listing(namespaces)}")
        return found

    def _sweep(self, resource: Resource) -> None:
        """Look in a kind that is not rendered, for objects that once were. Pods are many, so metadata comes first."""
        try:
            if any(map(self._was_synced, self.cluster.list(resource, selector=self._selector, metadata_only=True))):
                self._keep(self.cluster.list(resource, selector=self._selector), labelled=True)
        except Refused as refused:
            if refused.status != 403:
                raise KgenError(f"{refused} (while looking for objects to prune)", refused.help) from refused
            self._unread.append(resource)

    def _keep(self, bodies: list[Json], *, labelled: bool) -> None:
        for body in bodies:
            identity = Object(body, {}).identity
            self.objects[identity] = body
            if labelled and self._was_synced(body):
                if dig(body, "metadata", "deletionTimestamp"):
                    held = listing(map(str, sequence(body, "metadata", "finalizers")))
                    self.notes.append(f"{identity} is being deleted{held and f', and waits for {held}'}")
                else:
                    self._ours.add(identity)

    def _was_synced(self, body: Json) -> bool:
        """Controllers copy an object's labels to its children, which no sync prunes."""
        if not sequence(body, "metadata", "ownerReferences") or kind_of(*Object(body, {}).identity[:2]).owner:
            return True
        managers = entries(body, "metadata", "managedFields")
        appliers = (each for _, each in managers if each.get("manager") in self.syncer.appliers)
        return any(holds(each, "labels", names.ENVIRONMENT_LABEL) for each in appliers)


def _has_own_wave(resource: Resource) -> bool:
    """As have the kinds that kgen renders without `manifests`."""
    return not is_built_in(resource.group) and kind_of(resource.group, resource.kind).wave is not Wave.MANIFESTS


def _decrypted(value: Any, live: Any) -> Any:
    if isinstance(value, dict):
        return {key: _decrypted(item, dig(live, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_decrypted(item, dig(live, index)) for index, item in enumerate(value)]
    return live if live is not None and isinstance(value, str) and value.startswith("ENC[") else value
