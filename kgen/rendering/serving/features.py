"""Knative's config-features: the flags that the finished pods need, for each way to install Knative."""

from __future__ import annotations

from kgen.findings import Place
from kgen.objects import File, Json, Object, Origins
from kgen.pods.knative import FLAGS_AT, needs
from kgen.pods.kserve import ComponentPod
from kgen.rendering.context import Context

_AT = ("cluster", "knative")
_ONE_TIME_STEP = """\
This {kind} is partial: it has only the keys that kgen sets. Syncing it can erase the other keys,
if Knative was installed with a client-side `kubectl apply` or by the same GitOps controller.
Once, before the first sync, give the installed keys an owner of their own:
  kubectl -n {namespace} annotate {resource} kubectl.kubernetes.io/last-applied-configuration-
  kubectl -n {namespace} get {resource} -o yaml | kubectl apply --server-side --field-manager=knative-install -f -
Upgrade Knative with --server-side --field-manager=knative-install from then on."""
_COMPONENT = "Add this folder to `components` in the kustomization that installs Knative Serving."


def render_features(ctx: Context) -> None:
    """The object stays, with no keys, while any service runs on Knative: that is what releases the old flags."""
    knative = ctx.config.cluster.knative
    pods = [pod for pod in ctx.pods if isinstance(pod, ComponentPod) and pod.mode == "knative"]
    if knative.install == "external" or not (pods or knative.features):
        return
    causes: dict[str, Place] = {}
    for pod in pods:
        for flag, path in needs(pod):
            if flag.key not in causes and not flag.is_on(None, knative.version):
                causes[flag.key] = pod.at(*path)
    flags = dict(sorted((dict.fromkeys(causes, "enabled") | knative.features).items()))
    causes |= {key: Place((*_AT, "features", key)) for key in knative.features}
    metadata = {"name": "config-features", "namespace": knative.namespace}
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": flags}
    if knative.install == "manifests":
        _add_shared(ctx, config_map, causes)
    elif knative.install == "operator":
        serving = {
            "apiVersion": "operator.knative.dev/v1beta1",
            "kind": "KnativeServing",
            "metadata": metadata | {"name": "knative-serving"},
            "spec": {"config": {"features": flags}},
        }
        _add_shared(ctx, serving, causes)
    else:
        component = {
            "apiVersion": "kustomize.config.k8s.io/v1alpha1",
            "kind": "Component",
            "patches": [{"path": "config-features.yaml"}],
        }
        ctx.files.append(File("patches/knative/kustomization.yaml", (component,), _COMPONENT))
        ctx.files.append(File("patches/knative/config-features.yaml", (config_map,)))


def _add_shared(ctx: Context, body: Json, causes: dict[str, Place]) -> None:
    """A flag's origin is the first field that needs it, or `manifests` where that is in an included file."""
    flags_at = FLAGS_AT[body["kind"]]
    origins: Origins = {
        (*flags_at, key): ("manifests",) if place.source else place.path for key, place in causes.items()
    }
    obj = Object(body, {(): _AT, **origins}, shared=True)
    obj.comment = _ONE_TIME_STEP.format(
        kind=obj.kind, namespace=obj.namespace, resource=f"{obj.kind.lower()}/{obj.name}"
    )
    ctx.objects.append(obj)
