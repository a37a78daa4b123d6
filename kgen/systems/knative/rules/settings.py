"""Timeouts, concurrency, traffic and the autoscaler's annotations."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kgen.core.findings import Problem, error, warning
from kgen.core.objects import mapping
from kgen.core.quantity import Quantity
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import as_key, shown
from kgen.systems.knative.rules import on_knative
from kgen.systems.kserve.pods.components import ComponentPod

# By a component's field: the most that Knative takes as shipped, and the key of config-defaults that raises it.
_CEILINGS = {
    "timeout": (600, "max-revision-timeout-seconds"),
    "containerConcurrency": (1000, "container-concurrency-max-limit"),
}
_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_TERM = r"(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)"
_SCALER = "autoscaling.knative.dev"
_KPA, _HPA = f"kpa.{_SCALER}", f"hpa.{_SCALER}"
_LARGEST = 2**31 - 1
_ALGORITHM_KEYS = (f"{_SCALER}/metric-aggregation-algorithm", f"{_SCALER}/metricAggregationAlgorithm")
_ALGORITHMS = ("linear", "weighted-exponential", "weightedExponential")
_NETWORKING = (
    *("ingress.class", "ingress-class", "certificate.class", "certificate-class", "httpOption", "http-protocol"),
    *("disableAutoTLS", "disable-auto-tls", "disable-external-domain-tls"),
)


class Setting(NamedTuple):
    takes: Callable[[str], bool]
    help: str


def _number(value: str) -> float:
    """As Go reads one."""
    pattern = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)"
    return float(value) if re.fullmatch(pattern, value, re.ASCII | re.IGNORECASE) else math.nan


def _is_whole(value: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]+", value))


def _seconds(value: str) -> float:
    """Of a duration as Go spells it."""
    if value != "0" and not re.fullmatch(rf"\+?(?:{_TERM})+", value, re.ASCII):
        return math.nan
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_TERM, value))


def _between(low: float, high: float = math.inf) -> Setting:
    help = f"write a number from {low:g} to {high:g}" if high < math.inf else f"write {low:g} or more"
    return Setting(lambda value: low <= _number(value) <= high, help)


def _count(low: int, high: int = _LARGEST) -> Setting:
    help = f"write a whole number from {low}" + (f", and at most the most replicas, {high}" if high < _LARGEST else "")
    return Setting(lambda value: _is_whole(value) and low <= _number(value) <= high, help)


def _duration(low: int, high: float = 3600, whole: bool = True, optional: bool = False) -> Setting:
    def takes(value: str) -> bool:
        if optional and not value:
            return True
        return low <= (seconds := _seconds(value)) <= high and not (whole and round(seconds, 9) % 1)

    return Setting(
        takes, f"write {'whole seconds' if whole else 'a time'} with a unit, from {low}s" + " to 1h" * (high == 3600)
    )


_BY_NAME = {
    "class": Setting(
        lambda value: value in (_KPA, _HPA) or not value.endswith(".knative.dev"), f"use {_KPA} or {_HPA}"
    ),
    "target": _between(0.01),
    "target-utilization-percentage": _between(1, 100),
    "target-burst-capacity": Setting(lambda value: _number(value) >= 0 or _number(value) == -1, "write -1, 0 or more"),
    "panic-window-percentage": _between(1, 100),
    "panic-threshold-percentage": _between(110, 1000),
    "initial-scale": _count(0),
    "window": _duration(6),
    "scale-down-delay": _duration(0),
    "scale-to-zero-pod-retention-period": _duration(0, whole=False),
}
_SETTINGS = {
    f"{_SCALER}/{spelt}": setting
    for name, setting in _BY_NAME.items()
    for spelt in (name, name[0] + name.title().replace("-", "")[1:])
} | {
    "serving.knative.dev/progress-deadline": _duration(0, math.inf, optional=True),
    "serving.knative.dev/rollout-duration": _duration(0, math.inf, optional=True),
    "queue.sidecar.serving.knative.dev/resource-percentage": _between(0.1, 100),
    "queue.sidecar.serving.knative.dev/resourcePercentage": _between(0.1, 100),
}
_PROXY_SIZE = Setting(lambda value: Quantity.maybe(value) is not None, "write a quantity, such as 100m or 200Mi")


@for_pods(*_CEILINGS, "canaryTrafficPercent", only=on_knative)
def ceilings(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    for field, (most, key) in _CEILINGS.items():
        if type(value := pod.fields.get(field)) is int and value > most:
            message = f"{field} is {value}, and as shipped Knative refuses more than {most}"
            help = f"lower it, or raise {key} in Knative's config-defaults"
            yield warning("knative/above-ceiling", pod.at("spec", field), message, help)
    if type(value := pod.fields.get("timeout")) is int and value < 0:
        yield error("knative/invalid-setting", pod.at("spec", "timeout"), f"the timeout is {value}", "write 0 or more")
    if type(value := pod.fields.get("canaryTrafficPercent")) is int and not 0 <= value <= 100:
        message = f"a canary cannot take {value}% of the traffic"
        yield error("knative/invalid-setting", pod.at("spec", "canaryTrafficPercent"), message, "write 0 to 100")


@for_pods(only=on_knative)
def annotation_values(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    for key, value in pod.annotations.items():
        if "knative.dev/" not in key or not isinstance(value, str):
            continue
        domain, _, name = key.partition("/")
        if domain == "networking.knative.dev" and name not in _NETWORKING:
            help = "make it a label" if name == "visibility" else "remove it"
            place = as_key(pod.at("metadata", "annotations", key))
            yield error("knative/invalid-setting", place, f"Knative has no annotation {key}", help)
        elif (setting := _setting(pod, key)) and not setting.takes(value):
            message = f"Knative refuses {shown(value)} for {name}"
            yield error("knative/invalid-setting", pod.at("metadata", "annotations", key), message, setting.help)
        elif setting is _BY_NAME["initial-scale"] and _number(value) == 0:
            message = f"{name} is 0, and as shipped Knative refuses less than 1"
            help = "remove it, or set allow-zero-initial-scale in Knative's config-autoscaler"
            yield warning("knative/above-ceiling", pod.at("metadata", "annotations", key), message, help)


@for_pods(only=on_knative)
def metric(pod: ComponentPod, state: DesiredState) -> Iterator[Problem]:
    """KServe's webhook has looked only at scaleMetric and the service's own class."""
    key, scaler = f"{_SCALER}/metric", pod.annotations.get(f"{_SCALER}/class", _KPA)
    written = pod.fields.get("scaleMetric") or pod.annotations.get(key)
    if written is None or written in ("concurrency", "rps") or scaler != _KPA:
        return
    if not pod.fields.get("scaleMetric") or pod.writes("metadata", "annotations", f"{_SCALER}/class"):
        place = (
            pod.at("spec", "scaleMetric") if pod.fields.get("scaleMetric") else pod.at("metadata", "annotations", key)
        )
        help = f"use concurrency or rps, or the class {_HPA}"
        yield error("knative/invalid-setting", place, f"the class {_KPA} cannot measure {shown(written)}", help)


def _setting(pod: ComponentPod, key: str) -> Setting | None:
    """What the annotation may be in this pod, if Knative looks at it."""
    if key.startswith("queue.sidecar.serving.knative.dev/") and key.endswith(("-resource-request", "-resource-limit")):
        return _PROXY_SIZE
    if key in _ALGORITHM_KEYS and pod.annotations.get(f"{_SCALER}/class", _KPA) == _KPA:
        return Setting(lambda value: not value or value in _ALGORITHMS, "use linear or weighted-exponential")
    if key == f"{_SCALER}/activation-scale":
        least, most = pod.replicas
        return _count(max(least, 2), most or _LARGEST)
    if key == f"{_SCALER}/maxScale" and pod.replicas[1] is None:  # else KServe writes max-scale, which wins
        least = pod.replicas[0]
        return Setting(lambda value: _number(value) == 0 or _count(least).takes(value), f"write 0, or {least} or more")
    if key == f"{_SCALER}/initial-scale" and key not in mapping(pod.fields, "annotations"):
        # KServe removes the service's own annotation unless it is a whole number.
        return Setting(lambda value: not _is_whole(value) or _number(value) >= 0, _BY_NAME["initial-scale"].help)
    dashed = re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", key)
    if dashed != key and dashed in pod.annotations:  # the newer spelling wins
        return None
    is_replaced = key == f"{_SCALER}/target" and pod.fields.get("scaleTarget") is not None
    return None if is_replaced else _SETTINGS.get(key)
