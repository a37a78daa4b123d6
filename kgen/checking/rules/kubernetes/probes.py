"""Health checks."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.checking.registry import for_pods
from kgen.checking.rules.kubernetes.containers import is_port_name, on_knative
from kgen.checking.scene import Scene
from kgen.checking.wording import shown
from kgen.findings import KeyPath, Problem, error
from kgen.objects import Json, dig
from kgen.pods import Pod
from kgen.pods.knative import PROBES

HANDLERS = ("httpGet", "tcpSocket", "exec", "grpc")
_NUMBERS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")
Fault = tuple[KeyPath, str, str]


@for_pods("component", "trial", "plain")
def probes(pod: Pod, scene: Scene) -> Iterator[Problem]:
    for container in pod.containers:
        for kind in PROBES:
            if isinstance(probe := container.fields.get(kind), dict):
                runs_once = container.is_init and container.fields.get("restartPolicy") != "Always"
                faults = (
                    [((), "an init container cannot have a probe", "remove it")]
                    if runs_once
                    else _faults(pod, kind, probe)
                )
                for path, message, help in faults:
                    yield error("kubernetes/invalid-probe", pod.at(*container.path, kind, *path), message, help)


def _faults(pod: Pod, kind: str, probe: Json) -> Iterator[Fault]:
    handlers = [key for key in HANDLERS if probe.get(key) is not None]
    is_filled_in = (on_knative(pod) and kind == "readinessProbe") or not getattr(pod, "is_whole", True)
    if len(handlers) > 1 or not (handlers or is_filled_in):
        yield (), f"a probe takes exactly one check, and has {len(handlers)}", f"give one of {', '.join(HANDLERS)}"
    elif handlers == ["exec"] and not dig(probe, "exec", "command"):
        yield ("exec",), "this probe has no command", "add one"
    elif handlers and handlers != ["exec"] and not _is_port(pod, port := dig(probe, handlers[0], "port")):
        yield (
            (handlers[0], "port"),
            f"this probe's port is {shown(port)}",
            "write a port's name, or 1 to 65535 unquoted",
        )
    for field in _NUMBERS:
        if type(number := probe.get(field)) is not int:
            continue
        if number < 0:
            yield (field,), f"{field} is below zero", "write 0 or more"
        elif field == "successThreshold" and number > 1 and kind != "readinessProbe":
            yield (field,), "only a readiness probe can have a successThreshold above 1", "remove it"


def _is_port(pod: Pod, port: object) -> bool:
    if not port:
        return on_knative(pod) or not getattr(pod, "is_whole", True)
    return is_port_name(port) if isinstance(port, str) else type(port) is int and 1 <= port <= 65535
