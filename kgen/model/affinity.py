"""Kubernetes' affinity."""

from typing import Annotated, Literal

from kgen.model.base import Section, optional, required
from kgen.model.types import LabelKey, Labels, between

Weight = Annotated[int, between(1, 100)]


class Requirement(Section):
    """A condition on one label."""

    key: LabelKey = required("The label's key.")
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"] = required("How to compare.")
    values: tuple[str, ...] = optional("What to compare with.", ())


class NodeTerm(Section):
    """Conditions that a node must all meet."""

    match_expressions: tuple[Requirement, ...] = optional("On the node's labels.", ())
    match_fields: tuple[Requirement, ...] = optional("On the node's fields.", ())


class NodeTerms(Section):
    """Alternatives, of which a node must meet one."""

    node_selector_terms: tuple[NodeTerm, ...] = required("The alternatives.")


class NodePreference(Section):
    """Nodes to prefer."""

    weight: Weight = required("How much, from 1 to 100.")
    preference: NodeTerm = required("Which nodes.")


class NodeAffinity(Section):
    """Which nodes a pod needs or prefers."""

    required_during_scheduling_ignored_during_execution: NodeTerms | None = optional("What it needs.")
    preferred_during_scheduling_ignored_during_execution: tuple[NodePreference, ...] = optional("What it prefers.", ())


class LabelSelector(Section):
    """Picks objects by their labels."""

    match_labels: Labels | None = optional("Labels that they must have.")
    match_expressions: tuple[Requirement, ...] = optional("Conditions that they must meet.", ())


class PodTerm(Section):
    """A set of pods, and what counts as being near them."""

    topology_key: LabelKey = required("The node label whose value makes nodes neighbours.")
    label_selector: LabelSelector | None = optional("Which pods.")
    namespaces: tuple[str, ...] = optional("Their namespaces. By default the pod's own.", ())
    namespace_selector: LabelSelector | None = optional("Their namespaces, by label.")
    match_label_keys: tuple[str, ...] = optional("Labels whose values they must share with the pod.", ())
    mismatch_label_keys: tuple[str, ...] = optional("Labels whose values must differ from the pod's.", ())


class PodPreference(Section):
    """Pods to prefer being near, or far from."""

    weight: Weight = required("How much, from 1 to 100.")
    pod_affinity_term: PodTerm = required("Which pods.")


class PodAffinity(Section):
    """Which pods a pod must or should be near, or far from."""

    required_during_scheduling_ignored_during_execution: tuple[PodTerm, ...] = optional("What it needs.", ())
    preferred_during_scheduling_ignored_during_execution: tuple[PodPreference, ...] = optional("What it prefers.", ())


class Affinity(Section):
    """Kubernetes' affinity."""

    node_affinity: NodeAffinity | None = optional("To nodes.")
    pod_affinity: PodAffinity | None = optional("To other pods.")
    pod_anti_affinity: PodAffinity | None = optional("Away from other pods.")
