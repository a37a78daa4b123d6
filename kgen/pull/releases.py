"""Where each upstream release keeps its CRDs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kgen.model.config import Config
from kgen.versions import Version


class Release(NamedTuple):
    title: str
    version: Version
    repository: str
    tag: str
    files: tuple[str, ...]


def _files(pattern: str, names: str) -> tuple[str, ...]:
    return tuple(pattern.format(name) for name in names.split())


_KUEUE = _files(
    "config/components/crd/bases/kueue.x-k8s.io_{}.yaml",
    "admissionchecks clusterqueues cohorts localqueues multikueueclusters multikueueconfigs "
    "provisioningrequestconfigs resourceflavors topologies workloadpriorityclasses workloads",
)
_KSERVE = _files(
    "config/crd/full/serving.kserve.io_{}.yaml", "inferenceservices servingruntimes clusterservingruntimes"
)
_KNATIVE = ("config/core/300-resources/service.yaml",)
_OPERATOR = ("config/crd/bases/operator.knative.dev_knativeservings.yaml",)
_KFP = _files("manifests/kustomize/base/crds/pipelines.kubeflow.org_{}.yaml", "pipelines pipelineversions")
_KATIB = ("manifests/v1beta1/components/crd/experiment.yaml",)

# The last patch release of each minor one, where that is not .0. A later minor release gets its .0.
_KUEUE_PATCHES = {14: 8, 15: 8, 16: 9, 17: 8, 18: 6, 19: 2}
_KSERVE_PATCHES = {15: 2, 17: 1, 18: 1}
_KFP_PATCHES = {14: 4, 16: 1}

# kgen.yaml gives no version for these two.
ARGO_CD = Release("Argo CD", Version(3, 5), "argoproj/argo-cd", "v3.5.1", ("manifests/crds/application-crd.yaml",))
FLUX = Release(
    "Flux's kustomize-controller",
    Version(1, 9),
    "fluxcd/kustomize-controller",
    "v1.9.4",
    ("config/crd/bases/kustomize.toolkit.fluxcd.io_kustomizations.yaml",),
)


def releases_of(config: Config) -> Iterator[Release]:
    cluster = config.cluster
    kueue, kserve, knative = cluster.kueue.version, cluster.kserve.version, cluster.knative.version
    yield Release("Kueue", kueue, "kubernetes-sigs/kueue", f"v{_patched(kueue, _KUEUE_PATCHES)}", _KUEUE)
    yield Release("KServe", kserve, "kserve/kserve", f"v{_patched(kserve, _KSERVE_PATCHES)}", _KSERVE)
    yield Release("Knative", knative, "knative/serving", _knative_tag(knative), _KNATIVE)
    if cluster.knative.install == "operator" and knative >= (1, 3):
        yield Release("Knative's operator", knative, "knative/operator", _knative_tag(knative), _OPERATOR)
    if (kfp := cluster.kfp.version) >= (2, 5):  # the first with CRDs; the next release of the server was 2.14
        tag = _patched(kfp, _KFP_PATCHES) if kfp >= (2, 14) else "2.5.0"
        yield Release("KFP", kfp, "kubeflow/pipelines", tag, _KFP)
    yield Release("Katib", cluster.katib.version, "kubeflow/katib", f"v{cluster.katib.version}.0", _KATIB)
    if config.gitops:
        yield ARGO_CD if config.gitops.tool == "argocd" else FLUX


def _patched(version: Version, patches: dict[int, int]) -> str:
    return f"{version}.{patches.get(version.minor, 0)}"


def _knative_tag(version: Version) -> str:
    """Knative 1.N is the Go module's v0.(N+27)."""
    return f"v0.{version.minor + 27}.0" if version.major == 1 else f"knative-v{version}.0"
