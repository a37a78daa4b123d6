"""Pair rendered objects with the cluster's, reading it a kind at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from kgen.cluster import Cluster, Refused, Resource
from kgen.core import names
from kgen.core.findings import KgenError
from kgen.core.objects import Identity, Json, Object, dig, entries, mapping, sequence, text
from kgen.core.waves import sets_flags
from kgen.core.words import counted, listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.ownership import APPLIERS, holds, live_differences
from kgen.engine.diff.pairs import Pair, leaving
from kgen.model.config import Config
from kgen.systems.gitops.added_metadata import KUSTOMIZATION, AddedMetadata
from kgen.systems.gitops.marks import owner_labels
from kgen.systems.knative.impact.job import explain_job, flags_pair
from kgen.systems.kueue import GROUP as KUEUE

# The kinds that kgen renders without `manifests`.
OWN_KINDS = frozenset(
    {(KUEUE, kind) for kind in ("ClusterQueue", "LocalQueue", "ResourceFlavor", "Topology", "Cohort")}
    | {(KUEUE, kind) for kind in ("WorkloadPriorityClass", "AdmissionCheck", "ProvisioningRequestConfig")}
    | {("pipelines.kubeflow.org", "Pipeline"), ("pipelines.kubeflow.org", "PipelineVersion")}
    | {("serving.kserve.io", "InferenceService"), ("kubeflow.org", "Experiment")}
)
# Many, or given a Service's labels with no sign of their parent.
_NEVER_SYNCED = frozenset({("", "Event"), ("events.k8s.io", "Event"), ("", "Endpoints"), (KUEUE, "Workload")})
# They carry the owner's labels, but are applied by hand from gitops/.
_CONTROLLERS = frozenset({("argoproj.io", "Application"), KUSTOMIZATION})
_CRD = "CustomResourceDefinition"


class Live:
    """An environment's objects in a cluster. `wanted` says which kinds must be readable."""

    def __init__(self, cluster: Cluster, config: Config, label: str, wanted: Sequence[Object]) -> None:
        self.cluster = cluster
        self.notes: list[str] = []
        self.objects: dict[Identity, Json] = {}
        self._ours: set[Identity] = set()
        self._gitops = gitops = config.gitops
        self.tool = gitops.tool if gitops else None
        self._selector = ",".join(f"{key}={value}" for key, value in owner_labels(label).items())
        destination = gitops and gitops.destination and gitops.destination.namespace
        self._home = (self.tool == "argocd" and (destination or config.namespace)) or cluster.namespace
        self._unread: list[Resource] = []
        self.added = AddedMetadata(cluster, self.notes)
        self._read(wanted)

    def resource(self, obj: Object) -> Resource | None:
        return self.cluster.resource(obj.group, obj.kind, obj.api_version.rpartition("/")[2])

    def identity(self, obj: Object) -> Identity:
        """With the namespace that the object will be in."""
        if resource := self.resource(obj):
            namespace = (obj.namespace or self._home) if resource.namespaced else ""
            return Identity(resource.group, resource.kind, namespace, obj.name)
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
            fields = live_differences(live, self.added.on(self._opened(obj, live), live), self.tool) if live else []
            pairs.append(pair := Pair(identity, live, obj, fields))
            if pair.kind not in coming and (not resource or resource.api_version != obj.api_version):
                served = (
                    f"serves it as {resource.api_version}: check the versions under `cluster`"
                    if resource
                    else "lacks its CRD"
                )
                pair.say(Level.BLOCKS, f"the sync fails for {obj.api_version} {obj.kind}, as the cluster {served}")
        left = {identity: self.objects[identity] for identity in self._ours - {pair.identity for pair in pairs}}
        pairs += leaving(left, self.tool, not self._gitops or self._gitops.prune)
        for flags in (obj for obj in objects if obj.external):
            pairs.append(pair := flags_pair(flags, self.objects.get(flags.identity)))
            explain_job(pair, pairs, flags.identity in self.objects)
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

    def _opened(self, obj: Object, live: Json) -> Object:
        """An object that SOPS encrypted, as if each of its values were the cluster's."""
        if "sops" not in obj.body:
            return obj
        self.notes.append("not compared: the values that SOPS encrypted")
        body = {key: value for key, value in obj.body.items() if key not in ("sops", "stringData")}
        if "stringData" in obj.body:
            body["data"] = mapping(body, "data") | mapping(obj.body, "stringData")
        return Object(_decrypted(body, live), obj.origins)

    def _read(self, wanted: Sequence[Object]) -> None:
        groups = self.cluster.groups
        needed = {obj.group for obj in wanted} | {group for group, _ in OWN_KINDS}
        served = self.cluster.each(lambda group: self._discover(group, group in needed), groups)
        kinds: dict[Resource, list[Object]] = defaultdict(list)
        for obj in wanted:
            if resource := self.resource(obj):
                kinds[resource].append(obj)
        skipped = _NEVER_SYNCED | _CONTROLLERS | {(resource.group, resource.kind) for resource in kinds}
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
            own = sorted(str(each) for each in self._unread if (each.group, each.kind) in OWN_KINDS)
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
            if any(map(_was_synced, self.cluster.list(resource, selector=self._selector, metadata_only=True))):
                self._keep(self.cluster.list(resource, selector=self._selector), labelled=True)
        except Refused as refused:
            if refused.status != 403:
                raise KgenError(f"{refused} (while looking for objects to prune)", refused.help) from refused
            self._unread.append(resource)

    def _keep(self, bodies: list[Json], *, labelled: bool) -> None:
        for body in bodies:
            identity = Object(body, {}).identity
            self.objects[identity] = body
            if labelled and _was_synced(body):
                if dig(body, "metadata", "deletionTimestamp"):
                    held = listing(map(str, sequence(body, "metadata", "finalizers")))
                    self.notes.append(f"{identity} is being deleted{held and f', and waits for {held}'}")
                else:
                    self._ours.add(identity)


def _decrypted(value: Any, live: Any) -> Any:
    if isinstance(value, dict):
        return {key: _decrypted(item, dig(live, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_decrypted(item, dig(live, index)) for index, item in enumerate(value)]
    return live if live is not None and isinstance(value, str) and value.startswith("ENC[") else value


def _was_synced(body: Json) -> bool:
    """KServe, Knative and Kueue copy an object's labels to its children, which no sync prunes."""
    if not sequence(body, "metadata", "ownerReferences"):
        return True
    if body["kind"] == "PipelineVersion":  # KFP's webhook makes its Pipeline its owner
        return True
    managers = entries(body, "metadata", "managedFields")
    return any(
        each.get("manager") in APPLIERS and holds(each, "labels", names.ENVIRONMENT_LABEL) for _, each in managers
    )
