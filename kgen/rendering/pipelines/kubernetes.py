"""A step's pod in KFP's words: its container's resources, and its entry in the platform document."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from kgen import names
from kgen.findings import Place, Problem, error
from kgen.model.pipelines import Step
from kgen.objects import Json, compact, entries, mapping
from kgen.quantity import Quantity
from kgen.rendering.placement import PREFERRED, REQUIRED, Placement, Sizing
from kgen.versions import Version
from kgen.words import listing

SCRATCH = "/kgen-scratch"
# What KFP mounts in every step's pod, by the volume's name.
_KFP_MOUNTS = {
    "kfp-launcher": "/kfp-launcher",
    **{f"{name}-scratch": f"/{name}" for name in ("gcs", "s3", "minio")},
    **{f"dot-{name}-scratch": f"/.{name}" for name in ("local", "cache", "config")},
}
SIDES = {"requests": "Request", "limits": "Limit"}
# The release of KFP that brought what a key needs. An older one ignores the platform document whole, or fails the run.
SINCE = {"subPath": Version(2, 16), "keepPods": Version(2, 17)}


def scratch_size(step: Step) -> Quantity | None:
    return step.resources.get("disk") or step.resources.get(names.DISK) or None


def scratch_env(step: Step) -> dict[str, str]:
    """kgen's installer works under TMPDIR. For the SDK's, in an existing component, pip has to be told."""
    if not scratch_size(step):
        return {}
    packages = {"PIP_TARGET": f"{SCRATCH}/packages", "PYTHONPATH": f"{SCRATCH}/packages"} if step.component else {}
    return {"TMPDIR": SCRATCH, "PIP_NO_CACHE_DIR": "1", **packages}


def _others(sizing: Sizing) -> list[str]:
    return [name for name in mapping(sizing.resources, "limits") if name not in ("cpu", "memory", names.DISK)]


def resources(sizing: Sizing) -> Json:
    fields: Json = {
        f"resource{name.title()}{word}": amount
        for side, word in SIDES.items()
        for name, amount in mapping(sizing.resources, side).items()
        if name in ("cpu", "memory")
    }
    for name in _others(sizing)[:1]:
        fields["accelerator"] = {"resourceType": name, "resourceCount": sizing.resources["limits"][name]}
    return fields


def executor_config(step: Step, placement: Placement) -> Json:
    affinity = mapping(placement.spec, "affinity", "nodeAffinity")
    terms = [term for _, term in entries(affinity, REQUIRED, "nodeSelectorTerms")]
    terms += [term["preference"] | {"weight": term["weight"]} for _, term in entries(affinity, PREFERRED)]
    secrets: dict[str, list[Json]] = {}
    for variable, secret in step.secrets.items():
        secrets.setdefault(secret.name, []).append({"secretKey": secret.key, "envVar": variable})
    return compact(
        {
            "podMetadata": compact({"labels": placement.labels, "annotations": placement.annotations}),
            "nodeSelector": compact({"labels": placement.spec.get("nodeSelector")}),
            "nodeAffinity": terms,
            "tolerations": placement.spec.get("tolerations"),
            "secretAsEnv": [_named("secretName", name) | {"keyToEnv": keys} for name, keys in secrets.items()],
            "activeDeadlineSeconds": step.timeout or None,
            **_volumes(step),
        }
    )


def _named(field: str, name: str, older_field: str = "") -> Json:
    """Both spellings, as the SDK writes them: older backends read only the plain one."""
    return {older_field or field: name, f"{field}Parameter": {"runtimeValue": {"constant": name}}}


def _volumes(step: Step) -> Json:
    found: Json = {"pvcMount": [], "secretAsVolume": [], "configMapAsVolume": []}
    for volume in step.volumes.values():
        mount = {"mountPath": volume.mount_path}
        if volume.pvc:
            found["pvcMount"].append(
                _named("pvcName", volume.pvc, "constant") | mount | compact({"subPath": volume.sub_path})
            )
        elif volume.secret:
            found["secretAsVolume"].append(_named("secretName", volume.secret) | mount)
        elif volume.config_map:
            found["configMapAsVolume"].append(_named("configMapName", volume.config_map) | mount)
    if step.shared_memory is not None:
        memory = {"volumeName": "devshm", "mountPath": "/dev/shm", "medium": "Memory"}
        found["emptyDirMounts"] = [memory | {"sizeLimit": str(step.shared_memory)}]
    if size := scratch_size(step):
        claim: Json = {
            "volumeName": "kgen-scratch",
            "mountPath": SCRATCH,
            "accessModes": ["ReadWriteOnce"],
            "size": str(size),
        }
        claim |= {"storageClassName": step.storage_class} if step.storage_class else {"defaultStorageClass": True}
        found["genericEphemeralVolume"] = [claim]
    return found


def pipeline_config(keep_pods: int | None) -> Json:
    """All three, since Argo's shipped defaults for the last two would beat the first. To KFP, 0 means unset."""
    ends = () if keep_pods is None else ("Completion", "Success", "Failure")
    return {f"resourceTtlOn{end}": min(max(keep_pods or 0, 1), 2**31 - 1) for end in ends}


def too_new(key: str, at: Place, version: Version) -> Iterator[Problem]:
    if version < SINCE[key]:
        message = f"{key} needs KFP {SINCE[key]} or later, and cluster.kfp.version is {version}"
        yield error("pipeline/needs-later-kfp", at, message, f"remove {key}, or upgrade KFP")


def problems(step: Step, at: Place, sizing: Sizing, version: Version) -> Iterator[Problem]:
    """What the step asks for that KFP cannot carry."""
    for where, what, help in (*_uncarried_resources(step, at, sizing), *_uncarried_volumes(step, at)):
        yield error("pipeline/kfp-cannot-carry", where, f"KFP cannot {what}", help)
    for key in (step.affinity.written() if step.affinity else {}).keys() - {"nodeAffinity"}:
        message = f"KFP cannot carry {key}: its backend never reads it"
        yield error("pipeline/kfp-cannot-carry", at / "affinity" / key, message, "use nodeAffinity or platform")
    for name in step.env.keys() & step.secrets.keys():
        yield error("input/duplicate-key", at / "env" / name, f"{name} is under both env and secrets", "remove one")
    for name, volume in step.volumes.items():
        if volume.pvc and volume.sub_path:
            yield from too_new("subPath", at / "volumes" / name / "subPath", version)


def _uncarried_resources(step: Step, at: Place, sizing: Sizing) -> Iterator[tuple[Place, str, str]]:
    others = _others(sizing)
    for name in others[1:]:
        what = f"ask for {listing(others)} together: it has one slot beside cpu and memory"
        yield Place(sizing.origins["resources", "limits", name]), what, "keep one, or split the step"
    for name in others:
        limit = sizing.resources["limits"][name]
        if mapping(sizing.resources, "requests").get(name, limit) != limit:
            yield Place(sizing.origins["resources", "limits", name]), f"give {name} a limit of its own", "remove it"
    for key in step.limits.keys() & {"disk", names.DISK}:
        yield at / "limits" / key, "limit ephemeral storage", "use resources.disk, the size of a scratch volume"


def _uncarried_volumes(step: Step, at: Place) -> Iterator[tuple[Place, str, str]]:
    own = _KFP_MOUNTS | ({"kgen-scratch": SCRATCH} if scratch_size(step) else {})
    own |= {"devshm": "/dev/shm"} if step.shared_memory is not None else {}
    mounted, paths = set(), {path: name for name, path in own.items()}
    for key, volume in step.volumes.items():
        place, name = at / "volumes" / key, volume.pvc or volume.secret or volume.config_map or ""
        if volume.pvc and volume.read_only:
            yield place / "readOnly", "mount a claim read-only", "remove readOnly, or use a ReadOnlyMany claim"
        if volume.sub_path and not volume.pvc:
            yield place / "subPath", "mount a part of a Secret or ConfigMap", "remove subPath"
        if not names.is_dns_label(name):
            yield place, f"mount {name}: it names the volume after it", "use a name with no dot, of 63 at most"
        elif name in own:
            yield place, f"mount {name}: the step's pod has a volume of that name already", "use another name"
        elif name in mounted and not volume.pvc:
            yield place, f"mount two things named {name}: it names each volume after its source", "mount it once"
        mounted.add(name)
        if (path := posixpath.normpath(volume.mount_path)) in paths:
            yield place / "mountPath", f"mount both {paths[path]} and {key} at {path}", "mount it elsewhere"
        paths[path] = key
