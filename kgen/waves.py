"""The order in which objects are synced, and which of them stay when they leave git.

An object's folder follows from its identity alone and never changes, as Flux deletes an object that leaves a folder.
"""

from __future__ import annotations

from enum import IntEnum

from kgen.objects import Identity


class Wave(IntEnum):
    """Each wave needs only those before it, and has a folder of its own under cluster/."""

    NAMESPACES = 0
    KNATIVE = 1
    KUEUE = 2
    MANIFESTS = 3
    PIPELINES = 4
    PIPELINE_VERSIONS = 5
    EXPERIMENTS = 6
    SERVICES = 7  # last, since one that is not ready holds back every later wave

    @property
    def folder(self) -> str:
        return self.name.lower().replace("_", "-")


_BY_KIND = {
    ("", "Namespace"): Wave.NAMESPACES,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): Wave.NAMESPACES,
    ("operator.knative.dev", "KnativeServing"): Wave.KNATIVE,
    ("pipelines.kubeflow.org", "Pipeline"): Wave.PIPELINES,
    ("pipelines.kubeflow.org", "PipelineVersion"): Wave.PIPELINE_VERSIONS,
    ("kubeflow.org", "Experiment"): Wave.EXPERIMENTS,
    ("serving.kserve.io", "InferenceService"): Wave.SERVICES,
    ("serving.kserve.io", "InferenceGraph"): Wave.SERVICES,
    ("serving.kserve.io", "LLMInferenceService"): Wave.SERVICES,
    ("serving.kserve.io", "TrainedModel"): Wave.SERVICES,
    ("serving.knative.dev", "Service"): Wave.SERVICES,
    # Argo CD waits for a claim to bind, which may take the pod that mounts it.
    ("", "PersistentVolumeClaim"): Wave.SERVICES,
    ("", "Pod"): Wave.SERVICES,
    ("batch", "Job"): Wave.SERVICES,
    ("apps", "Deployment"): Wave.SERVICES,
    ("apps", "StatefulSet"): Wave.SERVICES,
}
# The start of the names of the Job that sets Knative's flags, and of its account.
FLAGS_JOB = "kgen-features-"
_DATA = frozenset(
    {("", kind) for kind in ("Namespace", "PersistentVolumeClaim", "PersistentVolume")}
    | {("snapshot.storage.k8s.io", kind) for kind in ("VolumeSnapshot", "VolumeSnapshotContent")}
    | {("pipelines.kubeflow.org", "Pipeline"), ("pipelines.kubeflow.org", "PipelineVersion")}
    | {("apiextensions.k8s.io", "CustomResourceDefinition"), ("kubeflow.org", "Experiment")}
)
# Groups that hold what pods and services need, and whose health waits for none of them.
_SETTINGS = frozenset(
    {"", "serving.kserve.io", "bitnami.com", "external-secrets.io"}
    | {f"{name}.k8s.io" for name in ("rbac.authorization", "scheduling", "node", "storage", "networking", "resource")}
)
_FRONTS = frozenset({("", "Service"), ("networking.k8s.io", "Ingress")})


def wave_of(identity: Identity) -> Wave:
    if identity.group == "kueue.x-k8s.io":
        return Wave.KUEUE
    if (identity.group, identity.kind, identity.name) == ("", "ConfigMap", "config-features") or sets_flags(identity):
        return Wave.KNATIVE
    return _BY_KIND.get(identity[:2], Wave.MANIFESTS)


def sets_flags(identity: Identity) -> bool:
    return identity.name.startswith(FLAGS_JOB) and identity.kind in ("Job", "ServiceAccount", "Role", "RoleBinding")


def holds_data(identity: Identity) -> bool:
    """Whether data or history would go with it, so that no sync may prune it."""
    return identity[:2] in _DATA


def waits_for_workloads(identity: Identity) -> bool:
    """Argo CD ends a wave only when all in it is healthy, so an autoscaler, a route or the like must not come before
    what it serves. It judges the health of hundreds of kinds, so any unknown kind counts as such."""
    return wave_of(identity) is Wave.MANIFESTS and (identity.group not in _SETTINGS or identity[:2] in _FRONTS)
