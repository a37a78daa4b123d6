"""The Argo CD Application, or the Flux Kustomizations."""

from __future__ import annotations

import posixpath

from kgen import names
from kgen.findings import Place, error, note
from kgen.model.gitops import GitOps
from kgen.objects import File, Json
from kgen.rendering.context import Context
from kgen.rendering.gitops.marks import overwritten_labels, owner_labels
from kgen.waves import wave_of

_AT = ("gitops",)


def render_argocd(ctx: Context, gitops: GitOps) -> None:
    _note_unused(ctx, gitops, ("source",), "Flux")
    if not gitops.repo:
        ctx.problems.append(error("input/missing-key", _AT, "the key repo is missing", "add the repository's URL"))
    destination = gitops.destination.written() if gitops.destination else {}
    if "name" in destination and "server" in destination:
        message, help = "Argo CD refuses a destination that has both server and name", "remove one"
        ctx.problems.append(error("input/conflicting-keys", (*_AT, "destination", "name"), message, help))
    if "name" not in destination:
        destination = {"server": "https://kubernetes.default.svc"} | destination
    if ctx.config.namespace:
        destination.setdefault("namespace", ctx.config.namespace)
    options = ["ServerSideApply=true"]
    if any(obj.shared for obj in ctx.objects):
        options.append("ClientSideApplyMigration=false")  # it would adopt, then erase, the keys that others own
    spec = {
        "project": gitops.project or "default",
        "source": {
            "repoURL": gitops.repo,
            "targetRevision": gitops.revision or "HEAD",
            "path": _cluster_path(ctx, gitops),
        },
        "destination": destination,
        "syncPolicy": {"automated": {"prune": gitops.prune, "selfHeal": True}, "syncOptions": options},
    }
    body = _object(ctx, gitops, "argoproj.io/v1alpha1", "Application", _name(ctx, gitops), "argocd", spec)
    ctx.files.append(File("gitops/application.yaml", (body,)))


def render_flux(ctx: Context, gitops: GitOps) -> None:
    """Flux has no waves inside a Kustomization, so each folder gets one, which depends on the one before."""
    _note_unused(ctx, gitops, ("project", "destination"), "Argo CD")
    source, comment = gitops.source or "flux-system", ""
    if gitops.repo or gitops.revision:
        wanted = " at ".join(filter(None, (gitops.repo, gitops.revision)))
        comment = f"The GitRepository {source} must point at {wanted}."
    previous: list[Json] = []
    for wave in sorted({wave_of(obj.identity) for obj in ctx.objects if not obj.external}):
        name = f"{_name(ctx, gitops)}-{wave.folder}"
        name = name if len(name) <= 63 else names.hashed(name, 63)  # Flux puts it in a label
        spec: Json = {
            "interval": "10m",
            "sourceRef": {"kind": "GitRepository", "name": source},
            "path": f"./{_cluster_path(ctx, gitops)}/{wave.folder}",
            "prune": gitops.prune,
        }
        spec |= {"dependsOn": previous} if previous else {}
        body = _object(ctx, gitops, "kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec)
        ctx.files.append(File(f"gitops/flux-{wave.folder}.yaml", (body,), comment))
        previous = [{"name": name}]


def _object(ctx: Context, gitops: GitOps, api_version: str, kind: str, name: str, home: str, spec: Json) -> Json:
    obj = ctx.make(api_version, kind, gitops, _AT, {"spec": spec}, name=name, namespace=gitops.namespace or home)
    ctx.problems += overwritten_labels(obj, ctx.label)
    metadata = obj.body["metadata"]
    labels = metadata.get("labels")
    obj.body = obj.body | {
        "metadata": metadata | {"labels": (labels if isinstance(labels, dict) else {}) | owner_labels(ctx.label)}
    }
    ctx.controllers.append(obj)
    return obj.body


def _name(ctx: Context, gitops: GitOps) -> str:
    return gitops.name or (ctx.label if names.is_dns_label(ctx.label) else names.hashed(ctx.label, 63))


def _cluster_path(ctx: Context, gitops: GitOps) -> str:
    folder = f"environments/{ctx.source.environment.name}" if gitops.path is None else gitops.path
    path = posixpath.normpath(f"./{folder}/rendered/cluster")
    if path.startswith("../"):
        message = f"{folder} is outside the repository"
        help = "write the environment's folder from the top of the repository, such as environments/prod"
        ctx.problems.append(error("input/invalid-value", (*_AT, "path"), message, help))
    return path


def _note_unused(ctx: Context, gitops: GitOps, keys: tuple[str, ...], tool: str) -> None:
    for key in gitops.model_fields_set.intersection(keys):
        message = f"{key} is for {tool}, and has no effect with {gitops.tool}"
        ctx.problems.append(note("gitops/key-of-the-other-tool", Place((*_AT, key), key=True), message, "remove it"))
