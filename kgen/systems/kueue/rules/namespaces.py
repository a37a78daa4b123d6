"""Which namespaces a ClusterQueue admits. Where a pod waits because of it, the finding is the pod's."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem, error, note, warning
from kgen.core.names import NAMESPACE_LABEL
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import only_if, spelling
from kgen.systems.kubernetes.rules import labels
from kgen.systems.kueue.rules import GROUP
from kgen.systems.kueue.rules.routes import shut_out

_SELECTOR = ("spec", "namespaceSelector")


@for_objects(GROUP, "ClusterQueue")
def selector(obj: Object, state: DesiredState) -> Iterator[Problem]:
    written = dig(obj.body, *_SELECTOR)
    yield from labels.selector(written, obj.at, _SELECTOR)
    if any(queue.obj is obj for queue, _ in state.derived(shut_out)):
        return
    if written is None:
        place = obj.at(*_SELECTOR)
        is_generated = obj.source is None
        message = f"{obj.name} admits no namespace" + ("" if is_generated else ", as it has no namespaceSelector")
        help = "list some under namespaces, or write all" if is_generated else "to admit all, add namespaceSelector: {}"
        yield warning("kueue/admits-nobody", place, message, help)
    elif key := _contradiction(_conditions(written)):
        message = f"{obj.name} admits no namespace, as none can meet all its conditions on {key}"
        yield warning("kueue/admits-nobody", obj.at(*_SELECTOR), message, "for any of several values, use one In")


@for_objects(GROUP, "LocalQueue")
def admitted(obj: Object, state: DesiredState) -> Iterator[Problem]:
    name, namespace = text(obj.body, "spec", "clusterQueue"), obj.namespace
    if not name and dig(obj.body, "spec", "clusterQueue") is None:
        message = f"the LocalQueue {obj.name} names no ClusterQueue, so it admits nothing"
        yield error("kueue/missing-field", obj.at("spec"), message, "add spec.clusterQueue")
    if not namespace or name not in state.derived(_queues):
        return
    queue, conditions = state.derived(_queues)[name]
    known = state.derived(_namespace_labels).get(namespace)
    for condition in conditions:
        is_by_name = condition.get("key") == NAMESPACE_LABEL
        if (is_by_name or known is not None) and not labels.meets(
            condition, (known or {}) | {NAMESPACE_LABEL: namespace}
        ):
            if _contradiction(conditions) or any(
                (each.obj, home) == (queue, namespace) for each, home in state.derived(shut_out)
            ):
                return
            place = obj.at("metadata", "namespace")
            message = f"the queue {name} does not admit the namespace {namespace}, so this LocalQueue admits nothing"
            fix = spelling(queue.at(*_SELECTOR), f"add {namespace} to the queue's namespaces", "widen the selector")
            help = fix if is_by_name else f"set the label {condition.get('key')} of the namespace as the selector asks"
            problem = error(
                "kueue/namespace-not-admitted", place, message, help, ("it is chosen", queue.at(*_SELECTOR))
            )
            yield only_if(is_by_name, problem)  # someone else may label the namespace
            return


@for_objects(GROUP, "LocalQueue")
def default_queue(obj: Object, state: DesiredState) -> Iterator[Problem]:
    if obj.name == "default":
        message = (
            f"a LocalQueue named default takes every workload in {obj.namespace or 'its namespace'} that names no queue"
        )
        yield note(
            "kueue/default-queue", obj.at("metadata", "name"), message, "rename it, unless that is what you want"
        )


def _conditions(written: object) -> list[Json]:
    exact = [
        {"key": key, "operator": "In", "values": [value]} for key, value in mapping(written, "matchLabels").items()
    ]
    return exact + [condition for _, condition in entries(written, "matchExpressions")]


def _contradiction(conditions: list[Json]) -> str:
    """A key for which no value meets every condition. Beside the values named, it may be absent or any other."""
    by_key: dict[str, list[Json]] = {}
    for condition in conditions:
        by_key.setdefault(text(condition, "key"), []).append(condition)
    for key, own in by_key.items():
        values = [None, *(value for each in own for value in sequence(each, "values"))] if len(own) > 1 else []
        if values and not any(
            all(labels.meets(each, known) for each in own) for known in [{}, *({key: v} for v in values)]
        ):
            return key
    return ""


def _queues(state: DesiredState) -> dict[str, tuple[Object, list[Json]]]:
    return {obj.name: (obj, _conditions(dig(obj.body, *_SELECTOR))) for obj in state.of_kind(GROUP, "ClusterQueue")}


def _namespace_labels(state: DesiredState) -> dict[str, Json]:
    return {obj.name: mapping(obj.body, "metadata", "labels") for obj in state.of_kind("", "Namespace")}
