"""A pod's containers: their names, images, arguments, environment and ports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.workloads import Container, Pod
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import only_if, shown, spelling
from kgen.systems.kubernetes.rules.downward import IN_VARIABLES, reference_faults
from kgen.systems.kubernetes.rules.labels import is_placeholder, not_a_string

_CHOICES = {
    "imagePullPolicy": ("Always", "IfNotPresent", "Never"),
    "terminationMessagePolicy": ("File", "FallbackToLogsOnError"),
}
_REFERENCES = ("serviceAccountName", "priorityClassName", "runtimeClassName", "nodeName")
is_short_name = lru_cache(maxsize=1024)(names.is_dns_label)


@for_pods()
def containers(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    if not sequence(pod.spec, "containers") and not pod.is_judged_elsewhere("spec", "containers"):
        yield error("kubernetes/missing-container", pod.at("spec"), f"{pod.what} has no containers", "add one")
    taken: list[object] = []
    for container in pod.containers:
        name = container.fields.get("name")
        if name in taken and name:
            place = pod.at(*container.path, "name")
            yield error("kubernetes/duplicate", place, f"there are two containers named {name}", "rename one")
        elif not (isinstance(name, str) and is_short_name(name)) and (
            name or not pod.is_judged_elsewhere(*container.path, "name")
        ):
            yield invalid_name(pod, container.path, name, "container")
        taken.append(name)
        for field in container.fields:
            if field in _CHECKS:
                yield from _CHECKS[field](pod, container, field)


@for_pods()
def images(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    for path, fields in pod.containers:
        image = fields.get("image")
        if image and not isinstance(image, str):
            yield not_a_string(pod.at(*path, "image"), image, "an image")
        elif not image and not pod.is_judged_elsewhere(*path, "image"):
            place = pod.at(*path)
            help = spelling(place, "add image, or for a predictor model", "add one")
            yield error("kubernetes/missing-image", place, f"a container of {pod.what} has no image", help)


@for_pods(*_REFERENCES)
def references(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    for field in _REFERENCES:
        name = pod.spec.get(field)
        is_set = bool(name) or (field, name) == ("runtimeClassName", "")  # Go holds that one as a pointer
        if is_set and not (isinstance(name, str) and names.is_subdomain(name)) and not is_placeholder(name):
            help = "use at most 253 lower-case letters, digits, - and ."
            yield error("kubernetes/invalid-name", pod.at("spec", field), f"{shown(name)} is not a valid {field}", help)


def invalid_name(pod: Pod, path: KeyPath, name: object, what: str) -> Problem:
    message = f"{shown(name)} is not a valid name for a {what}" if name else f"this {what} has no name"
    help = f"use at most 63 lower-case letters, digits and -, such as {names.as_dns_label(str(name or 'main'))}"
    return error("kubernetes/invalid-name", pod.at(*path, "name"), message, help)


def _arguments(pod: Pod, container: Container, field: str) -> Iterator[Problem]:
    for index, word in enumerate(sequence(container.fields, field)):
        if word is not None and not isinstance(word, str):
            yield not_a_string(pod.at(*container.path, field, index), word, f"each item of {field}")


def _choice(pod: Pod, container: Container, field: str) -> Iterator[Problem]:
    if (value := container.fields[field]) and value not in _CHOICES[field]:
        help = f"use {' or '.join(_CHOICES[field])}"
        yield error("kubernetes/invalid-value", pod.at(*container.path, field), f"{field} is {shown(value)}", help)


def _environment(pod: Pod, container: Container, field: str) -> Iterator[Problem]:
    taken = set()
    for index, variable in entries(container.fields, field):
        path, name, value = (*container.path, field, index), text(variable, "name"), variable.get("value")
        if not _is_variable(name):
            message = f"{shown(variable.get('name', ''))} is not a valid name for an environment variable"
            yield error("kubernetes/invalid-env", pod.at(*path, "name"), message, "use printable ASCII, without =")
        elif name in taken:
            message = f"{name} is set twice, which a server-side apply refuses"
            problem = error("kubernetes/repeated-env", pod.at(*path, "name"), message, "remove one")
            yield pod.explained(only_if(False, problem), *path)
        taken.add(name)
        if value is not None and not isinstance(value, str):
            yield not_a_string(pod.at(*path, "value"), value, f"the value of {name}")
        if variable.get("valueFrom") is None:
            continue
        if fault := _source_fault(variable):
            yield error("kubernetes/invalid-env", pod.at(*path, "valueFrom"), f"{name} {fault[0]}", fault[1])
        for where, message, help in reference_faults(mapping(variable, "valueFrom"), IN_VARIABLES):
            yield error("kubernetes/invalid-env", pod.at(*path, "valueFrom", *where), message, help)


def _is_variable(name: str) -> bool:
    return bool(name) and "=" not in name and name.isascii() and name.isprintable()


def _source_fault(variable: Json) -> tuple[str, str] | None:
    sources = {key: source for key, source in mapping(variable, "valueFrom").items() if source is not None}
    if variable.get("value"):
        return "has both value and valueFrom", "remove one"
    if len(sources) != 1:
        return f"has {len(sources)} sources under valueFrom", "give exactly one, such as secretKeyRef"
    for kind in sources.keys() & {"secretKeyRef", "configMapKeyRef"}:
        if not names.is_subdomain(text(sources, kind, "name")):
            return "is read from an object with no valid name", "use lower-case letters, digits, - and ."
        if not re.fullmatch(r"[-.\w]{1,253}", key := text(sources, kind, "key"), re.ASCII):
            return f"is read from the key {shown(key)}, which no object can have", "use letters, digits, -, _ and ."
    return None


def _environment_sources(pod: Pod, container: Container, field: str) -> Iterator[Problem]:
    for index, source in entries(container.fields, field):
        if (prefix := text(source, "prefix")) and not _is_variable(prefix):
            place, help = pod.at(*container.path, field, index, "prefix"), "use printable ASCII, without ="
            yield error("kubernetes/invalid-env", place, f"no variable's name can start with {shown(prefix)}", help)
        if (source.get("secretRef") is None) == (source.get("configMapRef") is None):
            message, help = "an item of envFrom needs exactly one source", "give secretRef or configMapRef"
            yield error("kubernetes/invalid-env", pod.at(*container.path, field, index), message, help)
        elif not names.is_subdomain(name := text(source, "secretRef", "name") or text(source, "configMapRef", "name")):
            message, help = f"{shown(name)} is not the name of an object", "use lower-case letters, digits, - and ."
            yield error("kubernetes/invalid-env", pod.at(*container.path, field, index), message, help)


def _ports(pod: Pod, container: Container, field: str) -> Iterator[Problem]:
    taken = set()
    for index, port in entries(container.fields, field):
        path, number, name = (*container.path, field, index), port.get("containerPort"), text(port, "name")
        if not (type(number) is int and 1 <= number <= 65535) and (number or not pod.is_judged_elsewhere(*path)):
            message = f"a port's number is {shown(number)}"
            yield error(
                "kubernetes/invalid-port", pod.at(*path, "containerPort"), message, "write 1 to 65535, unquoted"
            )
        if (protocol := port.get("protocol")) and protocol not in ("TCP", "UDP", "SCTP"):
            message = f"a port's protocol is {shown(protocol)}"
            yield error("kubernetes/invalid-port", pod.at(*path, "protocol"), message, "use TCP, UDP or SCTP")
        if name and not is_port_name(name):
            help = "use at most 15 lower-case letters, digits and single dashes, with at least one letter"
            yield error("kubernetes/invalid-port", pod.at(*path, "name"), f"{shown(name)} is not a port's name", help)
        elif name and name in taken:
            yield error(
                "kubernetes/duplicate", pod.at(*path, "name"), f"there are two ports named {name}", "rename one"
            )
        taken.add(name)


def is_port_name(name: str) -> bool:
    return len(name) <= 15 and is_short_name(name) and "--" not in name and name != name.upper()


_CHECKS = {
    "args": _arguments,
    "command": _arguments,
    "env": _environment,
    "envFrom": _environment_sources,
    "ports": _ports,
    **dict.fromkeys(_CHOICES, _choice),
}
