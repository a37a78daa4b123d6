"""What the input refers to and does not have."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Place, Problem, note, warning
from kgen.core.objects import Json, mapping, text
from kgen.core.words import listing
from kgen.engine.importing.draft import Draft, free_key
from kgen.systems.kueue import GROUP

_NOUNS = {"platforms": "flavor", "queues": "queue", "priorities": "priority", "admissionChecks": "admission check"}


def refer_from_pods(draft: Draft) -> None:
    """The LocalQueues and priorities that pods name. Which ClusterQueue is behind such a LocalQueue is not known."""
    homes: dict[str, set[str]] = {}
    for local in draft.of_kind(GROUP, "LocalQueue"):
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
    for pod in draft.state.pods:
        yield pod.namespace, pod.queue or "", text(pod.labels, names.PRIORITY_LABEL)
    for pipeline in mapping(draft.data, "pipelines").values():
        for step in (mapping(pipeline, "defaults"), *mapping(pipeline, "steps").values()):
            yield text(draft.data, "namespace"), text(step, "queue"), text(step, "priority")


def report_externals(draft: Draft, *, is_live: bool) -> Iterator[Problem]:
    paths = [(part, key) for part in _NOUNS for key, entry in mapping(draft.data, part).items() if "external" in entry]
    if paths:
        what = listing(f"the {_NOUNS[part]} {key}" for part, key in paths)
        at, help = Place(paths[0], key=True), "check that each exists, and that its name is no slip"
        if is_live:
            yield warning("import/external", at, f"referred to, but not in the cluster: {what}", help)
        else:
            yield note("import/external", at, f"not in the input, so taken to be someone else's: {what}", help)
