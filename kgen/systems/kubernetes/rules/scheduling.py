"""The fields by which a pod chooses its node."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import shown
from kgen.engine.render.placement import PREFERRED, REQUIRED
from kgen.systems.kubernetes.rules import labels
from kgen.systems.kubernetes.rules.labels import LABEL_OPERATORS, invalid_key, is_key

_NODE_OPERATORS = (*LABEL_OPERATORS, "Gt", "Lt")


@for_pods()
def node_selector(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    written = pod.spec.get("nodeSelector")
    if isinstance(written, dict):
        yield from labels.labels(written, pod.at, ("spec", "nodeSelector"))
    elif written is not None:
        message = f"nodeSelector must be a map, and is {shown(written)}"
        yield error("kubernetes/not-a-map", pod.at("spec", "nodeSelector"), message, "write KEY: VALUE pairs")


@for_pods("tolerations")
def tolerations(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    for index, written in entries(pod.spec, "tolerations"):
        if "tolerationJson" not in written:  # KFP reads that one from a parameter
            yield from labels.toleration(written, pod.at, ("spec", "tolerations", index))
            if written.get("value") is not None and written.get("operator") != "Exists":
                yield from labels.label_value(written["value"], pod.at, ("spec", "tolerations", index, "value"))


@for_pods("affinity")
def affinity(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    for kind, written in mapping(pod.spec, "affinity").items():
        path = ("spec", "affinity", kind)
        if kind == "nodeAffinity":
            yield from _required_nodes(pod, dig(written, REQUIRED), (*path, REQUIRED, "nodeSelectorTerms"))
        for index, term in entries(written, REQUIRED) if kind != "nodeAffinity" else ():
            yield from _pod_term(pod, term, (*path, REQUIRED, index))
        for index, wish in entries(written, PREFERRED):
            yield from _preference(pod, wish, (*path, PREFERRED, index))


@for_pods("topologySpreadConstraints")
def spread(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    field, seen = "topologySpreadConstraints", []
    for index, constraint in entries(pod.spec, field):
        path, skew = ("spec", field, index), constraint.get("maxSkew")
        pair = constraint.get("topologyKey"), constraint.get("whenUnsatisfiable")
        if type(skew) is not int or skew < 1:
            yield _invalid(pod, (*path, "maxSkew"), f"maxSkew is {shown(skew)}", "write 1 or more")
        if not pair[0]:
            yield _invalid(pod, path, "this constraint has no topologyKey", "add one, such as kubernetes.io/hostname")
        if pair[1] not in ("DoNotSchedule", "ScheduleAnyway"):
            message = f"whenUnsatisfiable is {shown(pair[1])}"
            yield _invalid(pod, (*path, "whenUnsatisfiable"), message, "write DoNotSchedule or ScheduleAnyway")
        elif pair in seen:
            yield _invalid(pod, path, f"there is already such a constraint over {pair[0]}", "remove one")
        seen.append(pair)
        yield from labels.selector(constraint.get("labelSelector"), pod.at, (*path, "labelSelector"))


def _invalid(pod: Pod, path: KeyPath, message: str, help: str) -> Problem:
    return error("kubernetes/invalid-affinity", pod.at(*path), message, help)


def _required_nodes(pod: Pod, written: object, path: KeyPath) -> Iterator[Problem]:
    if written is not None and not sequence(written, "nodeSelectorTerms"):
        yield _invalid(pod, path, "a required node affinity has no nodeSelectorTerms", "add a term, or remove it")
    for index, term in entries(written, "nodeSelectorTerms"):
        yield from _node_term(pod, term, (*path, index))


def _preference(pod: Pod, wish: Json, path: KeyPath) -> Iterator[Problem]:
    weight = wish.get("weight")
    if type(weight) is not int or not 1 <= weight <= 100:
        yield _invalid(pod, (*path, "weight"), f"a preference's weight is {shown(weight)}", "write 1 to 100")
    if path[2] == "nodeAffinity":
        yield from _node_term(pod, mapping(wish, "preference"), (*path, "preference"))
    else:
        yield from _pod_term(pod, mapping(wish, "podAffinityTerm"), (*path, "podAffinityTerm"))


def _node_term(pod: Pod, term: Json, path: KeyPath) -> Iterator[Problem]:
    for index, condition in entries(term, "matchExpressions"):
        where = (*path, "matchExpressions", index)
        yield from labels.requirement(condition, pod.at, where, _NODE_OPERATORS, any_value=PREFERRED in path)
    for index, condition in entries(term, "matchFields"):
        is_one_name = condition.get("key") == "metadata.name" and len(sequence(condition, "values")) == 1
        if not is_one_name or condition.get("operator") not in ("In", "NotIn"):
            message = "matchFields takes only the key metadata.name, with In or NotIn and one value"
            yield _invalid(pod, (*path, "matchFields", index), message, "use matchExpressions for labels")


def _pod_term(pod: Pod, term: Json, path: KeyPath) -> Iterator[Problem]:
    if not (key := text(term, "topologyKey")):
        yield _invalid(pod, path, "this term has no topologyKey", "add one, such as kubernetes.io/hostname")
    elif not is_key(key):
        yield invalid_key(pod.at(*path, "topologyKey"), key)
    for field in ("labelSelector", "namespaceSelector"):
        if field in term:
            yield from labels.selector(term[field], pod.at, (*path, field))
