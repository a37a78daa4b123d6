"""Knative's Service: the pods that it runs, and the form in which its webhook stores it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count

from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.workloads import Workload, pod_set
from kgen.systems.knative.revisions import SCALER, Revision, proxy_requests

TEMPLATE = ("spec", "template")
WRITABLE = ("emptyDir", "persistentVolumeClaim", "ephemeral")  # Knative makes a mount of any other volume read-only
HANDLERS = ("httpGet", "tcpSocket", "exec", "grpc")


def service_workloads(service: Object, state: DesiredState) -> Iterator[Workload]:
    """The latest revision. It gets the template's labels, and none of the Service's."""
    pod = pod_set(service, TEMPLATE, handed_down=(), of=Revision)
    pod.role, pod.sidecars = "component", proxy_requests(pod.annotations)
    (least, key), (most, _), (initial, _) = (_scale(pod.annotations, end) for end in ("min", "max", "initial"))
    pod.count_at = pod.at("metadata", "annotations", key)
    workload = Workload(
        service, [pod], ("deployment", "pod"), gangs=(least, most or None), lasting=True, pod_by_pod=True
    )
    workload.surge = max(least, min(initial, most or initial), 1)  # traffic moves once the new revision has that many
    workload.in_place = "run it as a Deployment, whose strategy.rollingUpdate.maxUnavailable is 1"
    yield workload


def _scale(annotations: Json, end: str) -> tuple[int, str]:
    """With the annotation that holds it. The newer spelling wins."""
    key = f"{SCALER}/{end}-scale" if f"{SCALER}/{end}-scale" in annotations else f"{SCALER}/{end}Scale"
    return int(written[1]) if (written := re.fullmatch(r"\+?0*([0-9]{1,10})", text(annotations, key))) else 0, key


def as_stored(body: Json, api_version: str) -> Json:
    """The CRD's lists are atomic, so what the webhook fills in there seems to have been applied."""
    spec, pod = mapping(body, "spec"), mapping(body, *TEMPLATE, "spec")
    if not pod:
        return body
    traffic = [
        {"latestRevision": not target.get("revisionName"), "percent": 0} | target
        for _, target in entries(spec, "traffic")
    ]
    containers = {
        field: _named(pod, field, default)
        for field, default in (("containers", "user-container"), ("initContainers", "init-container"))
        if sequence(pod, field)
    }
    if "containers" in containers:
        containers["containers"] = [_filled(each, pod) for each in containers["containers"]]
    template = spec["template"] | {"spec": pod | containers}
    return body | {
        "spec": spec | {"template": template, "traffic": traffic or [{"latestRevision": True, "percent": 100}]}
    }


def _named(pod: Json, field: str, default: str) -> list[Json]:
    taken = {text(each, "name") for key in ("containers", "initContainers") for _, each in entries(pod, key)}
    is_plain = len(pod[field]) == 1 and default not in taken
    free = (name for n in count() if (name := default if is_plain else f"{default}-{n}") not in taken)
    return [each if each.get("name") else each | {"name": next(free)} for _, each in entries(pod, field)]


def _filled(container: Json, pod: Json) -> Json:
    writable = [each.get("name") for _, each in entries(pod, "volumes") if any(key in each for key in WRITABLE)]
    if mounts := [mount for _, mount in entries(container, "volumeMounts")]:
        mounts = [mount if mount.get("name") in writable else mount | {"readOnly": True} for mount in mounts]
        container = container | {"volumeMounts": mounts}
    probe = mapping(container, "readinessProbe")
    if (len(pod["containers"]) == 1 or container.get("ports")) and all(dig(probe, key) is None for key in HANDLERS):
        return container | {"readinessProbe": probe | {"tcpSocket": {"port": 0}}}
    return container
