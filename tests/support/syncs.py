"""Apply rendered objects as each tool does. Argo CD embeds kubectl's apply, so kubectl stands in under its name."""

import json

from tests.support.flags import run_jobs

STYLES = ("kubectl", "kubectl-ssa", "argocd", "argocd-ssa", "flux")
_FLAGS = {
    "kubectl": [],
    "kubectl-ssa": ["--server-side", "--force-conflicts"],
    "argocd": ["--field-manager=argocd-controller"],
    "argocd-ssa": ["--server-side", "--force-conflicts", "--field-manager=argocd-controller"],
}


def sync(cluster, objects, style):
    """Apply with the tool's own marks added. Knative's flags get set, and nothing is pruned."""
    objects = sorted((_marked(obj, style) for obj in objects), key=lambda obj: obj["kind"] != "Namespace")
    if style == "flux":
        cluster.apply_all(objects, manager="kustomize-controller")
    else:
        stream = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        cluster.kubectl("apply", "--validate=false", *_FLAGS[style], "-f", "-", input=stream)
    run_jobs(cluster)


def edit(cluster, obj, patch, manager="kubectl-edit", subresource=""):
    """Change a stored object as a person or a controller would: by a merge patch, or a JSON patch if it is a list."""
    headers = {"Content-Type": f"application/{'json' if isinstance(patch, list) else 'merge'}-patch+json"}
    path = f"{cluster.path(obj)}/{subresource}".rstrip("/")
    response = cluster.client.patch(path, params={"fieldManager": manager}, content=json.dumps(patch), headers=headers)
    assert response.is_success, response.text


def _marked(obj, style):
    metadata = dict(obj["metadata"])
    if style == "flux":
        marks = {"kustomize.toolkit.fluxcd.io/name": "demo", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"}
        metadata["labels"] = metadata.get("labels", {}) | marks
    elif style.startswith("argocd"):
        marks = {"argocd.argoproj.io/tracking-id": f"demo:{obj['kind']}:{metadata['name']}"}
        metadata["annotations"] = metadata.get("annotations", {}) | marks
        metadata["labels"] = metadata.get("labels", {}) | {"app.kubernetes.io/instance": "demo"}
    return obj | {"metadata": metadata}
