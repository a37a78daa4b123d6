"""The security contexts of a pod and its containers."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem, error
from kgen.core.objects import Json, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.words import suggest
from kgen.core.workloads import Pod
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import Fault, shown

_IDS = ("runAsUser", "runAsGroup", "fsGroup")
_PROFILES = ("RuntimeDefault", "Unconfined", "Localhost")


@for_pods("securityContext")
def contexts(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    for path, holder in (("spec",), pod.spec), *pod.containers:
        if "securityContext" in holder:
            for field, message, help in _faults(mapping(holder, "securityContext")):
                is_untyped = field == ("seccompProfile", "type") and not text(holder, "securityContext", *field)
                if is_untyped and pod.is_judged_elsewhere(*path, "securityContext", *field):
                    continue
                yield error("kubernetes/invalid-value", pod.at(*path, "securityContext", *field), message, help)


@for_pods("hostPID")
def process_namespace(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    if pod.spec.get("hostPID") is True and pod.spec.get("shareProcessNamespace") is True:
        message = "a pod cannot have both hostPID and shareProcessNamespace"
        yield error("kubernetes/invalid-value", pod.at("spec", "hostPID"), message, "remove hostPID")


def _faults(context: Json) -> Iterator[Fault]:
    for field, written in context.items():
        if field in ("seccompProfile", "appArmorProfile") and isinstance(written, dict):
            kind = text(written, "type")
            if kind not in _PROFILES:
                yield (field, "type"), f"{shown(kind)} is not a type of {field}", suggest(kind, _PROFILES)
            elif (kind == "Localhost") != (written.get("localhostProfile") is not None):
                yield (field,), "localhostProfile and the type Localhost go together", "give both, or neither"
        for each in sequence(written) if field == "supplementalGroups" else [written] if field in _IDS else ():
            if each is not None and not (type(each) is int and 0 <= each < 2**31):
                help = "write a number from 0 to 2147483647, unquoted"
                yield (field,), f"{shown(each)} is not a user's or a group's ID", help
