"""The order in which objects are synced. It follows from an object's identity alone, so no object ever moves."""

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


def wave_of(identity: Identity) -> Wave:
    if identity.group == "kueue.x-k8s.io":
        return Wave.KUEUE
    if (identity.group, identity.kind, identity.name) == ("", "ConfigMap", "config-features"):
        return Wave.KNATIVE
    return _BY_KIND.get((identity.group, identity.kind), Wave.MANIFESTS)
