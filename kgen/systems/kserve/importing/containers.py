"""A container as a component's short keys. Of a list, they take only the start that kgen renders in that order."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from kgen.core import names
from kgen.core.objects import Json, compact, dig, mapping, sequence, text
from kgen.core.quantity import Quantity
from kgen.engine.importing.draft import amount, only, resource_key, text_list, typed

_SHARED_MEMORY = {"name": "devshm", "mountPath": "/dev/shm"}


def container_keys(container: Json, component: Json) -> Json:
    port = _port(sequence(container, "ports"))
    return {
        "command": text_list(container, "command"),
        "args": text_list(container, "args"),
        "port": port,
        **_resources(mapping(container, "resources")),
        **_variables(sequence(container, "env")),
        **_volumes(sequence(container, "volumeMounts"), sequence(component, "volumes")),
        "probes": _probes(container, port["number"] if isinstance(port, dict) else port or 8080),
    }


def _resources(resources: Json) -> Json:
    requests, limits = (
        {key: value for name, written in mapping(resources, side).items()
         if (key := resource_key(name)) and (value := amount(written)) is not None}
        for side in ("requests", "limits")
    )  # fmt: skip
    raised = {key: value for key, value in limits.items() if Quantity.parse(value) != Quantity.maybe(requests.get(key))}
    return {"resources": requests, "limits": raised}


def _port(ports: list[Any]) -> Json | int | None:
    """Ports without names do not merge, so a patch would have to repeat such a port."""
    number: int | None = typed(ports, int, 0, "containerPort")
    if number and all(text(port, "name") for port in ports):
        return {"number": number, "name": ports[0]["name"]}
    return number if ports == [{"containerPort": number, "protocol": "TCP"}] else None


def _variables(variables: list[Any]) -> Json:
    """Secrets are rendered before values. The patch adds the rest after both."""
    secrets: Json = {}
    env: Json = {}
    listed = [text(variable, "name") for variable in variables]
    for variable in variables if all(listed) and len(set(listed)) == len(listed) else ():
        secret = {key: text(variable, "valueFrom", "secretKeyRef", key) for key in ("name", "key")}
        if isinstance(variable.get("value"), str):
            env[variable["name"]] = variable["value"]
        elif not env and names.is_subdomain(secret["name"]) and secret["key"]:
            secrets[variable["name"]] = secret
        else:
            break
    return {"env": env, "secrets": secrets}


def _volumes(mounts: list[Any], volumes: list[Any]) -> Json:
    found: Json = {}
    listed = [text(mount, "name") for mount in mounts]
    for mount, volume in zip(mounts, volumes, strict=False) if len(set(listed)) == len(listed) else ():
        name, size = text(mount, "name"), dig(volume, "emptyDir", "sizeLimit")
        if name != text(volume, "name") or not names.is_dns_label(name) or not text(mount, "mountPath"):
            break
        if mount == _SHARED_MEMORY and text(volume, "emptyDir", "medium") == "Memory":
            return {"volumes": found, "sharedMemory": amount(size)}
        sources = {
            "pvc": text(volume, "persistentVolumeClaim", "claimName"),
            "secret": text(volume, "secret", "secretName"),
            "configMap": text(volume, "configMap", "name"),
        }
        if len(source := {key: value for key, value in sources.items() if names.is_subdomain(value)}) != 1:
            break
        options = {"readOnly": mount.get("readOnly") is True or None, "subPath": text(mount, "subPath") or None}
        found[name] = {"mountPath": mount["mountPath"]} | source | compact(options)
    return {"volumes": found}


def _probes(container: Json, served: int) -> Json:
    """kgen gives a check the served port, so a probe that has none is left to the patch."""
    probes: Json = {}
    for kind in ("readiness", "liveness", "startup"):
        probe = deepcopy(mapping(container, f"{kind}Probe"))
        checks = probe.keys() & {"httpGet", "tcpSocket"}
        if probe and all("port" in mapping(probe, check) for check in checks):
            for check in checks:
                if typed(probe, int, check, "port") == served:
                    del probe[check]["port"]
            is_path = only(probe, ["httpGet"]) and only(probe["httpGet"], ["path"]) and text(probe, "httpGet", "path")
            probes[kind] = is_path or probe
    return probes
