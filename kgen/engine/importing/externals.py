"""What the input refers to and does not have."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Place, Problem, note, warning
from kgen.core.objects import Json, Object, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.words import listing, nearest
from kgen.engine.importing.cleaning import where
from kgen.engine.importing.draft import Draft, free_key
from kgen.engine.importing.spellings import KUEUE
from kgen.model.validate import defaults
from kgen.systems.kserve.pods.components import COMPONENTS, GROUP, IMPLEMENTATIONS
from kgen.systems.kserve.rules.storage import SCHEMES

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*)://")
_NOUNS = {"platforms": "flavor", "queues": "queue", "priorities": "priority", "admissionChecks": "admission check"}


def refer_from_pods(draft: Draft) -> None:
    """The LocalQueues and priorities that pods name. Which ClusterQueue is behind such a LocalQueue is not known."""
    homes: dict[str, set[str]] = {}
    for local in draft.of_kind(KUEUE, "LocalQueue"):
        homes.setdefault(local.name, set()).add(local.namespace)
    missing: dict[str, dict[str, None]] = {}
    for namespace, queue, priority in _uses(draft):
        known = homes.get(queue, set())
        if names.is_subdomain(queue) and known.isdisjoint((namespace, "")) and (namespace or not known):
            missing.setdefault(queue, {})[namespace] = None
        if names.is_subdomain(priority):
            draft.refer("priorities", priority)
    for queue, namespaces in missing.items():
        local_queue: Json = {"external": True} | ({} if "" in namespaces else {"namespaces": list(namespaces)})
        draft.refer("queues", free_key(queue, draft.section("queues")))["localQueues"] = {queue: local_queue}


def _uses(draft: Draft) -> Iterator[tuple[str, str, str]]:
    """A namespace, with the queue and the priority that something in it names."""
    for pod in DesiredState(draft.objects, defaults()).pods:
        yield pod.namespace, pod.queue or "", text(pod.labels, names.PRIORITY_LABEL)
    for pipeline in mapping(draft.data, "pipelines").values():
        for step in (mapping(pipeline, "defaults"), *mapping(pipeline, "steps").values()):
            yield text(draft.data, "namespace"), text(step, "queue"), text(step, "priority")


def refer_from_uris(draft: Draft) -> None:
    """A URI scheme of its own needs a ClusterStorageContainer. One that looks like a slip is left to the checks."""
    containers = draft.of_kind(GROUP, "ClusterStorageContainer")
    fetched = json.dumps([sequence(obj.body, "spec", "supportedUriFormats") for obj in containers])
    users: dict[str, Object] = {}
    for service in draft.of_kind(GROUP, "InferenceService"):
        for match in filter(None, map(_SCHEME.match, _uris(service))):
            users.setdefault(match[1], service)
    for scheme, service in users.items():
        if not nearest(scheme, SCHEMES) and f"{scheme}://" not in fetched:
            draft.section("cluster")["kserve"].setdefault("uriSchemes", []).append(scheme)
            message = f"not in the input, so taken to be someone else's: the ClusterStorageContainer for {scheme}://"
            help = f"check that there is one, or else remove {scheme} from cluster.kserve.uriSchemes"
            draft.problems.append(note("import/external", where(service), message, help))


def _uris(service: Object) -> Iterator[str]:
    for component in (mapping(service.body, "spec", key) for key in COMPONENTS):
        yield from (text(component, key, "storageUri") for key in IMPLEMENTATIONS)
        yield from (text(storage, "uri") for _, storage in entries(component, "storageUris"))
        variables = entries(component, "containers", 0, "env")
        yield from (text(variable, "value") for _, variable in variables if variable.get("name") == "STORAGE_URI")


def report_externals(draft: Draft, *, is_live: bool) -> Iterator[Problem]:
    paths = [(part, key) for part in _NOUNS for key, entry in mapping(draft.data, part).items() if "external" in entry]
    if paths:
        what = listing(f"the {_NOUNS[part]} {key}" for part, key in paths)
        at, help = Place(paths[0], key=True), "check that each exists, and that its name is no slip"
        if is_live:
            yield warning("import/external", at, f"referred to, but not in the cluster: {what}", help)
        else:
            yield note("import/external", at, f"not in the input, so taken to be someone else's: {what}", help)
