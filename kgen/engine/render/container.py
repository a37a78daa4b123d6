"""A workload's command, environment and volumes as a Kubernetes container. Services and trials share it."""

from __future__ import annotations

from typing import NamedTuple

from kgen.core.findings import KeyPath, error
from kgen.core.objects import Json, Origins
from kgen.engine.render.context import Context
from kgen.engine.render.placement import size
from kgen.model.workload import Volume, Workload

# Serving runtimes give /dev/shm's volume this name, so the two merge.
_SHARED_MEMORY = "devshm"


class Built(NamedTuple):
    fields: Json  # the container, without a name; empty fields are left out
    origins: Origins  # by path in the container
    volumes: list[Json]  # for the pod
    volume_origins: list[KeyPath]


def container(ctx: Context, workload: Workload, at: KeyPath) -> Built:
    resources, origins = size(ctx, workload, at)
    built = Built({}, origins, [], [])
    if workload.image is not None:
        built.fields["image"] = ctx.image(workload.image, (*at, "image"))
    if workload.command:
        built.fields["command"] = list(workload.command)
    if workload.args:
        built.fields["args"] = list(workload.args)
    _add_env(ctx, workload, at, built)
    if resources:
        built.fields["resources"] = resources
    for name, volume in workload.volumes.items():
        mount: Json = {"mountPath": volume.mount_path}
        if volume.sub_path:
            mount["subPath"] = volume.sub_path
        if volume.read_only:
            mount["readOnly"] = True
        _add_volume(built, name, _volume_source(volume), mount, (*at, "volumes", name))
    if workload.shared_memory is not None:
        source = {"emptyDir": {"medium": "Memory", "sizeLimit": str(workload.shared_memory)}}
        _add_volume(built, _SHARED_MEMORY, source, {"mountPath": "/dev/shm"}, (*at, "sharedMemory"))
    return built


def _add_env(ctx: Context, workload: Workload, at: KeyPath, built: Built) -> None:
    """Secrets come first, so that a value can refer to one as $(NAME)."""
    variables: list[Json] = []
    for name, secret in workload.secrets.items():
        built.origins["env", len(variables)] = (*at, "secrets", name)
        variables.append({"name": name, "valueFrom": {"secretKeyRef": {"name": secret.name, "key": secret.key}}})
        if name in workload.env:
            message = f"{name} is under both env and secrets"
            ctx.problems.append(error("input/duplicate-key", (*at, "env", name), message, "remove one"))
    for name, value in workload.env.items():
        built.origins["env", len(variables)] = (*at, "env", name)
        variables.append({"name": name, "value": value})
    if variables:
        built.fields["env"] = variables


def _volume_source(volume: Volume) -> Json:
    if volume.pvc:
        return {"persistentVolumeClaim": {"claimName": volume.pvc} | ({"readOnly": True} if volume.read_only else {})}
    return {"secret": {"secretName": volume.secret}} if volume.secret else {"configMap": {"name": volume.config_map}}


def _add_volume(built: Built, name: str, source: Json, mount: Json, at: KeyPath) -> None:
    built.origins["volumeMounts", len(built.volumes)] = at
    built.fields.setdefault("volumeMounts", []).append({"name": name, **mount})
    built.volumes.append({"name": name, **source})
    built.volume_origins.append(at)
