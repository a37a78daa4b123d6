"""Fields that no flag allows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import as_key, only_if
from kgen.systems.knative.flags import PROBES
from kgen.systems.knative.revisions import Revision

_POD = (
    {"activeDeadlineSeconds", "hostUsers", "hostname", "hostnameOverride", "nodeName", "os", "overhead", "priority"}
    | {"preemptionPolicy", "readinessGates", "resourceClaims", "resources", "restartPolicy", "schedulingGates"}
    | {"serviceAccount", "setHostnameAsFQDN", "subdomain", "terminationGracePeriodSeconds"}
)
_CONTAINER = {
    "lifecycle",
    "resizePolicy",
    "restartPolicy",
    "restartPolicyRules",
    "stdin",
    "stdinOnce",
    "tty",
    "volumeDevices",
}
_AS_USER = {"runAsUser", "runAsGroup", "runAsNonRoot", "seccompProfile"}
_POD_SECURITY = _AS_USER | {"fsGroup", "supplementalGroups"}
_SECURITY = _AS_USER | {"capabilities", "readOnlyRootFilesystem", "allowPrivilegeEscalation", "privileged"}
# By a container's list or map: the fields of it that are dropped.
_IN_LISTS = {"ports": ("hostPort", "hostIP"), "volumeMounts": ("subPathExpr", "recursiveReadOnly")}
_IN_MAPS = {"resources": "claims"} | dict.fromkeys(PROBES, "terminationGracePeriodSeconds")
# Fields that Go holds as pointers, so that they are set even when empty, and values that the pod gets anyway.
_SET_WHEN_EMPTY = ("terminationGracePeriodSeconds", "hostUsers", "priority", "setHostnameAsFQDN", "os", "lifecycle")
_HARMLESS: tuple[tuple[str, object], ...] = (
    *(("restartPolicy", "Always"), ("hostUsers", True), ("os", {"name": "linux"}), ("procMount", "Default")),
    *(("priority", 0), ("setHostnameAsFQDN", False), ("os", {}), ("lifecycle", {})),
)
_INSTEAD = {
    "nodeName": "select the label kubernetes.io/hostname with nodeSelector",
    "serviceAccount": "write serviceAccountName",
    "priority": "use priorityClassName",
}


@for_pods(*_POD, "automountServiceAccountToken", "securityContext", of=Revision)
def pod_fields(pod: Revision, state: DesiredState) -> Iterator[Problem]:
    spec = pod.spec
    for key in spec.keys() & _POD:
        if _is_set(key, spec[key]):
            yield _dropped(pod, ("spec", key), spec[key])
    if spec.get("automountServiceAccountToken") is True:
        yield refused(pod, ("spec", "automountServiceAccountToken"), "automountServiceAccountToken: true")
    for key, value in mapping(spec, "securityContext").items() if "securityContext" in spec else ():
        if key not in _POD_SECURITY and value not in (None, []):
            yield refused(pod, ("spec", "securityContext", key), f"{key} in a pod's securityContext")


@for_pods("imagePullSecrets", of=Revision)
def pull_secrets(pod: Revision, state: DesiredState) -> Iterator[Problem]:
    listed = [text(secret, "name") for secret in sequence(pod.spec, "imagePullSecrets")]
    for index in (index for index, name in enumerate(listed) if name in listed[:index]):
        message = f"Knative refuses the pull secret {listed[index]} twice"
        yield error("kubernetes/duplicate", pod.at("spec", "imagePullSecrets", index), message, "remove one")


@for_pods(of=Revision)
def container_fields(pod: Revision, state: DesiredState) -> Iterator[Problem]:
    """The CRD prunes a container's fields, and leaves an init container's for the webhook to refuse."""
    for container in pod.containers:
        for path, value in _unusable(container.fields):
            where = (*container.path, *path)
            yield (
                refused(pod, where, f"{path[-1]} in an init container")
                if container.is_init
                else _dropped(pod, where, value)
            )
        if "securityContext" in container.fields and dig(container.fields, "securityContext", "privileged") is True:
            yield refused(pod, (*container.path, "securityContext", "privileged"), "privileged: true")


def refused(pod: Revision, path: KeyPath, what: str) -> Problem:
    place = as_key(pod.at(*path))
    return error(
        "knative/refused-field", place, f"Knative refuses {what}, whatever its flags", _way_out(pod, "remove it")
    )


def _dropped(pod: Revision, path: KeyPath, value: object) -> Problem:
    key = str(path[-1])
    message = f"Knative silently drops {key} from {pod.what}, and no flag allows it"
    instead = _INSTEAD | {
        "resources": f"move them under {pod.resources_holder}",
        "terminationGracePeriodSeconds": f"set {pod.timeout_holder}, from which Knative takes it",
    }
    help = _way_out(pod, instead.get(key, "remove it") if len(path) == 2 else "remove it")
    return only_if((key, value) not in _HARMLESS, error("knative/dropped-field", as_key(pod.at(*path)), message, help))


def _is_set(key: str, value: object) -> bool:
    return bool(value) or (key in _SET_WHEN_EMPTY and value is not None)


def _way_out(pod: Revision, fix: str) -> str:
    return f"{fix}, or use {pod.way_out}"


def _unusable(container: Json) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in container.items():
        if key in _CONTAINER and _is_set(key, value):
            yield (key,), value
        elif key in _IN_MAPS and isinstance(value, dict) and value.get(_IN_MAPS[key]):
            yield (key, _IN_MAPS[key]), value[_IN_MAPS[key]]
        elif key in _IN_LISTS:
            for index, item in entries(value):
                yield from (((key, index, field), item[field]) for field in _IN_LISTS[key] if item.get(field))
        elif key == "securityContext":
            yield from (((key, k), v) for k, v in mapping(value).items() if k not in _SECURITY and v is not None)
        elif key == "env":
            sourced = (index for index, variable in entries(value) if "fileKeyRef" in mapping(variable, "valueFrom"))
            yield from (((key, index, "valueFrom", "fileKeyRef"), True) for index in sourced)
