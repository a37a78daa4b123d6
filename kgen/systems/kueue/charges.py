"""What Kueue takes one pod to request, which the namespace's LimitRanges and the pod's RuntimeClass add to."""

from __future__ import annotations

from kgen.core.objects import Json, Object, compact, entries, mapping, text
from kgen.core.quantity import Quantity
from kgen.core.state import DesiredState
from kgen.core.workloads import Amounts, Pod, requests_of
from kgen.systems.kubernetes.kinds import limit_with_defaults
from kgen.systems.kueue.installation import Installation

_MILLI, _UNIT = 10**6, 10**9


class Charges:
    """For `state.derived`."""

    def __init__(self, state: DesiredState) -> None:
        self._installation = state.derived(Installation)
        classes = state.of_kind("node.k8s.io", "RuntimeClass")
        self._overheads = {obj.name: mapping(obj.body, "overhead", "podFixed") for obj in classes}
        self._defaults: dict[str, Json] = {}  # a container's default requests, by namespace
        self.defaulted_by: dict[tuple[str, str], Object] = {}  # by namespace and resource
        for obj in sorted(state.of_kind("", "LimitRange"), key=lambda obj: obj.name, reverse=True):  # the first wins
            for _, limit in entries(obj.body, "spec", "limits"):
                if limit.get("type") == "Container":
                    given = mapping(limit_with_defaults(limit), "defaultRequest")
                    self._defaults.setdefault(obj.namespace, {}).update(given)
                    self.defaulted_by |= {(obj.namespace, name): obj for name in given}

    def requests(self, pod: Pod) -> Amounts:
        spec, defaults = pod.charged_spec or pod.spec, self._defaults.get(pod.namespace, {})
        overhead = None if spec.get("overhead") else self._overheads.get(text(spec, "runtimeClassName"))
        requests = pod.requests
        if pod.charged_spec or defaults or overhead or "resources" in spec:
            spec = _adjusted(spec, defaults, is_stored=self._installation.queues_alone(pod))
            requests = requests_of(spec | compact({"overhead": overhead}), {} if pod.charged_spec else pod.sidecars)
        return {name: _rounded(n, _MILLI if name == "cpu" else _UNIT) for name, n in requests.items()}


def _adjusted(spec: Json, defaults: Json, *, is_stored: bool) -> Json:
    """The API server lets a pod's limits stand in for its requests before any default. Kueue does so after."""

    def container(fields: Json) -> Json:
        limits, requests = (mapping(fields, "resources", side) for side in ("limits", "requests"))
        return fields | {"resources": {"requests": (defaults | limits if is_stored else limits | defaults) | requests}}

    adjusted = {key: [container(each) for _, each in entries(spec, key)] for key in ("containers", "initContainers")}
    if limits := mapping(spec, "resources", "limits"):
        stand_in = dict(limits)
        if is_stored:  # the containers' sum comes first
            own = requests_of(spec | {"overhead": {}})
            stand_in |= {name: str(own.get(name, 0)) for name in ("cpu", "memory") if name in own or name in limits}
        return spec | adjusted | {"resources": {"requests": stand_in | mapping(spec, "resources", "requests")}}
    return spec | adjusted


def _rounded(amount: Quantity, step: int) -> Quantity:
    return Quantity(-(-amount.nanos // step) * step, amount.binary) if amount.nanos % step else amount
