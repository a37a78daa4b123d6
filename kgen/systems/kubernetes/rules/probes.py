"""Health checks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, dig, entries, text
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import Fault, shown
from kgen.systems.kubernetes.rules.containers import is_port_name

PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
HANDLERS = ("httpGet", "tcpSocket", "exec", "grpc")
_NUMBERS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")


@for_pods(*PROBES)
def probes(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    for container in pod.containers:
        for kind in PROBES:
            if isinstance(probe := container.fields.get(kind), dict):
                runs_once = container.is_init and container.fields.get("restartPolicy") != "Always"
                faults = (
                    [((), "an init container cannot have a probe", "remove it")]
                    if runs_once
                    else _faults(pod, (*container.path, kind), probe)
                )
                for path, message, help in faults:
                    yield error("kubernetes/invalid-probe", pod.at(*container.path, kind, *path), message, help)


def _faults(pod: Pod, path: KeyPath, probe: Json) -> Iterator[Fault]:
    kind, is_proxied = path[-1], pod.is_judged_elsewhere(*path)  # a proxy may run it, unseen by Kubernetes
    handlers = [key for key in HANDLERS if probe.get(key) is not None]
    is_filled_in = is_proxied or not getattr(pod, "is_whole", True)
    if len(handlers) > 1 or not (handlers or is_filled_in):
        yield (), f"a probe takes exactly one check, and has {len(handlers)}", f"give one of {', '.join(HANDLERS)}"
    elif handlers == ["exec"] and not dig(probe, "exec", "command"):
        yield ("exec",), "this probe has no command", "add one"
    elif handlers and handlers != ["exec"] and not _has_port(pod, (*path, handlers[0], "port"), is_filled_in):
        yield (
            (handlers[0], "port"),
            f"this probe's port is {shown(dig(probe, handlers[0], 'port'))}",
            "write a port's name, or 1 to 65535 unquoted",
        )
    if "httpGet" in probe and not is_proxied:
        yield from _request(probe)
    for field in _NUMBERS:
        if type(number := probe.get(field)) is not int:
            continue
        if number < 0:
            yield (field,), f"{field} is below zero", "write 0 or more"
        elif field == "successThreshold" and number > 1 and kind != "readinessProbe":
            yield (field,), "only a readiness probe can have a successThreshold above 1", "remove it"


def _request(probe: Json) -> Iterator[Fault]:
    if (scheme := text(probe, "httpGet", "scheme")) not in ("", "HTTP", "HTTPS"):
        yield ("httpGet", "scheme"), f"this probe's scheme is {shown(scheme)}", "write HTTP or HTTPS"
    for index, header in entries(probe, "httpGet", "httpHeaders"):
        if not re.fullmatch(r"[-A-Za-z0-9]+", name := text(header, "name")):
            message = f"{shown(name)} is not a header's name"
            yield ("httpGet", "httpHeaders", index), message, "use letters, digits and -"


def _has_port(pod: Pod, path: KeyPath, is_filled_in: bool) -> bool:
    if not (port := dig(pod.template, *path)):
        return is_filled_in or pod.is_judged_elsewhere(*path)
    return is_port_name(port) if isinstance(port, str) else type(port) is int and 1 <= port <= 65535
