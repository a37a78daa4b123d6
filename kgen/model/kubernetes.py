"""The parts of kgen.yaml that are Kubernetes' own: taints, tolerations, affinity and probes."""

import re
from typing import Annotated, Any, Literal

from kgen.model.base import Mistake, ReadBy, Section, Shorthand, optional, required
from kgen.model.types import Count, Integer, LabelKey, Labels, LabelValue, Positive, between
from kgen.source.scalars import typed

Effect = Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
Weight = Annotated[int, between(1, 100)]


class TaintFields(Section):
    """A taint of a node."""

    key: LabelKey = required("The taint's key.")
    value: LabelValue = optional("The taint's value.", "")
    effect: Effect = required("What it does to pods that do not tolerate it.")


def parse_taint(value: Any) -> Any:
    """kubectl's `KEY[=VALUE]:EFFECT` as a map. Raises ValueError."""
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"([^=:]+)(?:=([^=:]*))?:([^=:]+)", value)
    if not match:
        raise Mistake(f"{value!r} is not a taint", "write KEY=VALUE:EFFECT, such as nvidia.com/gpu=present:NoSchedule")
    return {"key": match[1], "value": match[2] or "", "effect": match[3]}


Taint = Annotated[TaintFields, Shorthand(parse_taint, {"type": "string"})]


class Toleration(Section):
    """Lets a pod onto nodes with a matching taint."""

    key: str | None = optional("The taint's key. With none, and Exists, every taint.")
    operator: Literal["Equal", "Exists"] | None = optional("Equal (the default) compares the value too.")
    value: str | None = optional("The taint's value.")
    effect: Effect | None = optional("The taint's effect. With none, every effect.")
    toleration_seconds: Integer | None = optional("How long the pod stays after a NoExecute taint appears.")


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


def _port(value: Any) -> int | str:
    port = typed(value)
    if type(port) not in (int, str):
        raise Mistake("expected a port", "write its number or its name")
    return port if isinstance(port, int) else str(port)


PortReference = Annotated[Any, ReadBy(_port, {"type": ["integer", "string"]})]


class Header(Section):
    """An HTTP header."""

    name: str = required("Its name.")
    value: str = required("Its value.")


class SocketCheck(Section):
    """Open a TCP connection."""

    port: PortReference = optional("The port. By default the one that the container serves.")
    host: str | None = optional("The host. By default the pod.")


class HttpCheck(SocketCheck):
    """Send a GET request."""

    path: str | None = optional("The path.")
    scheme: Literal["HTTP", "HTTPS"] | None = optional("HTTP by default.")
    http_headers: tuple[Header, ...] = optional("Headers to send.", ())


class CommandCheck(Section):
    """Run a command in the container."""

    command: tuple[str, ...] = required("The command and its arguments.")


class GrpcCheck(Section):
    """Call gRPC's health service."""

    port: Positive = required("The port.")
    service: str | None = optional("The service to ask about.")


class ProbeFields(Section):
    """Kubernetes' probe."""

    http_get: HttpCheck | None = optional("Send a GET request.")
    tcp_socket: SocketCheck | None = optional("Open a TCP connection.")
    exec: CommandCheck | None = optional("Run a command.")
    grpc: GrpcCheck | None = optional("Call gRPC's health service.")
    initial_delay_seconds: Count | None = optional("The wait before the first try.")
    period_seconds: Count | None = optional("The time between tries.")
    timeout_seconds: Count | None = optional("How long a try may take.")
    success_threshold: Count | None = optional("Successes in a row that count as healthy.")
    failure_threshold: Count | None = optional("Failures in a row that count as unhealthy.")
    termination_grace_period_seconds: Positive | None = optional("The time to stop after a failure.")


Probe = Annotated[
    ProbeFields, Shorthand(lambda v: {"httpGet": {"path": v}} if isinstance(v, str) else v, {"type": "string"})
]
