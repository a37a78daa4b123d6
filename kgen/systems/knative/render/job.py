"""A Job that patches Knative's flags into config-features, so that no sync ever owns that ConfigMap.

Argo CD and Flux each apply all their apps under one field manager, so a partial ConfigMap and Knative's own would erase
each other's keys. The Job writes under a manager of its own, and a patch removes nothing.
"""

from __future__ import annotations

import json

from kgen.core import names
from kgen.core.objects import Json, Object, Origins, compact, entries, mapping, sequence
from kgen.core.waves import FLAGS_JOB, Wave, sets_flags
from kgen.engine.render.context import Context
from kgen.engine.render.succession import content_name
from kgen.systems.gitops.marks import COMPARE_OPTIONS, IGNORE_EXTRANEOUS
from kgen.systems.knative.model import KUBECTL_ARCHITECTURES, KUBECTL_IMAGE

_AT = ("cluster", "knative", "job")
_RBAC = "rbac.authorization.k8s.io"
_PATCH = "--patch="
_NOBODY = 65532


def config_map(namespace: str, flags: dict[str, str]) -> Json:
    metadata = {"name": "config-features", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": flags}


def flags_set_by(obj: Object) -> Json | None:
    """The part of config-features that this Job writes, if it is such a Job."""
    containers = entries(obj.body, "spec", "template", "spec", "containers") if sets_flags(obj.identity) else ()
    for argument in (str(each) for _, container in containers for each in sequence(container, "args")):
        if argument.startswith(_PATCH):
            try:
                return config_map(obj.namespace, mapping(json.loads(argument.removeprefix(_PATCH)), "data"))
            except ValueError:
                return None
    return None


def job_objects(ctx: Context, flags: dict[str, str]) -> list[Object]:
    """The Job, and an account that may patch that one ConfigMap."""
    namespace = ctx.config.cluster.knative.namespace
    name = FLAGS_JOB + names.fitted(ctx.config.cluster.knative.job.name or ctx.label, 32)

    def named(api_version: str, kind: str, **fields: object) -> Object:
        metadata = {"name": name, "namespace": namespace}
        return Object({"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}, {(): _AT})

    rule = {"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["config-features"]}
    return [
        named("v1", "ServiceAccount"),
        named(f"{_RBAC}/v1", "Role", rules=[rule | {"verbs": ["get", "patch"]}]),
        named(
            f"{_RBAC}/v1",
            "RoleBinding",
            roleRef={"apiGroup": _RBAC, "kind": "Role", "name": name},
            subjects=[{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
        ),
        _job(ctx, name, flags),
    ]


def _job(ctx: Context, name: str, flags: dict[str, str]) -> Object:
    """A Job runs once and cannot be edited, so its name follows its content."""
    knative, gitops = ctx.config.cluster.knative, ctx.config.gitops
    # It keeps trying, since Knative may be installed later, and a failed Job would stop every sync.
    fields = {"spec": {"backoffLimit": 1_000_000, "template": _pod(ctx, name, flags)}}
    pod = ("spec", "template", "spec")
    origins: Origins = {(*pod, key, 0, "image"): (*_AT, "image") for key in ("initContainers", "containers")}
    job = ctx.make("batch/v1", "Job", knative.job, _AT, fields, origins, name=name, namespace=knative.namespace)
    content = json.dumps(job.body.get("spec"), sort_keys=True)
    if gitops and not gitops.prune:  # the earlier Jobs stay, and one that is finished would not run again
        name = ctx.succession(Wave.KNATIVE).name(knative.namespace, name, content)
    else:
        name = content_name(name, content)
    job.body = job.body | {"metadata": mapping(job.body, "metadata") | {"name": name}}
    return job


def _pod(ctx: Context, account: str, flags: dict[str, str]) -> Json:
    """It passes the restricted level of Pod Security, and takes no mesh's sidecar, which would never end."""
    settings = ctx.config.cluster.knative.job
    image = ctx.image(settings.image, (*_AT, "image"))
    # Where a sync once applied the ConfigMap, Argo CD still counts it as that app's, and the app as OutOfSync.
    released = {"metadata": {"annotations": {COMPARE_OPTIONS: IGNORE_EXTRANEOUS}}}
    # A patch gains a key only by changing its value, and Knative ignores case. So a flag that is already on, and that
    # its present owner would erase, is first written in the other case.
    claimed = {"data": {key: value.swapcase() for key, value in flags.items()}}
    evicting = {t.key for each in ctx.config.platforms.values() for t in each.taints if t.effect == "NoExecute"}
    tolerations = [{"operator": "Exists", "effect": "NoSchedule"}]
    tolerations += [{"key": key, "operator": "Exists", "effect": "NoExecute"} for key in sorted(evicting)]
    built_for = {"key": names.ARCH_LABEL, "operator": "In", "values": list(KUBECTL_ARCHITECTURES)}
    terms = {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [built_for]}]}
    }
    spec = {
        "serviceAccountName": account,
        "restartPolicy": "OnFailure",
        "imagePullSecrets": [{"name": settings.pull_secret}] if settings.pull_secret else None,
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "affinity": {"nodeAffinity": terms} if settings.image == KUBECTL_IMAGE else None,
        "tolerations": tolerations,
        "securityContext": {"runAsNonRoot": True, "runAsUser": _NOBODY, "seccompProfile": {"type": "RuntimeDefault"}},
        "initContainers": [_kubectl(ctx, "claim", image, claimed)],
        "containers": [_kubectl(ctx, "set", image, released | {"data": flags})],
    }
    marks = {"labels": {"sidecar.istio.io/inject": "false"}, "annotations": {"linkerd.io/inject": "disabled"}}
    return {"metadata": marks, "spec": compact(spec)}


def _kubectl(ctx: Context, name: str, image: str, patch: Json) -> Json:
    """The kubelet would expand `$(NAME)`. Flux takes over the keys of any manager whose name starts with kubectl."""
    written = json.dumps(patch, separators=(",", ":")).replace("$", r"\u0024")
    target = ["configmap", "config-features", f"--namespace={ctx.config.cluster.knative.namespace}"]
    return {
        "name": name,
        "image": image,
        "command": ["kubectl"],
        "args": ["patch", *target, "--type=merge", f"--field-manager=kgen-{ctx.label}", _PATCH + written],
        "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": "500m", "memory": "256Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
