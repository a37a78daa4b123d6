"""`cluster`: what is installed."""

from typing import Annotated, Any, Literal

from kgen.core.systems import systems
from kgen.core.versions import Version
from kgen.model.base import Mistake, ReadBy, Section, collection, optional, parsed
from kgen.model.types import Entry, FilePath, Name, ShortName
from kgen.systems.kserve.model import Mode
from kgen.systems.kueue.settings import OR_TRUE, FairSharingConfig, WaitForPodsReady

_VERSION = "The installed release. It selects API versions, spellings and rules."
KUBECTL_IMAGE = "registry.k8s.io/kubectl:v1.34.1"
KUBECTL_ARCHITECTURES = ("amd64", "arm64", "ppc64le", "s390x")


def _version_of(key: str) -> ReadBy:
    title, oldest = systems()[key].title, min(systems()[key].versions or ())

    def read(value: Any) -> Version:
        if not isinstance(value, str):
            raise Mistake("expected a version, and found a map or a list", "write MAJOR.MINOR, such as 0.19")
        version = Version.parse(value)
        if version < oldest:
            message = f"{title} {version} is older than kgen supports"
            help = f"upgrade to {title} {oldest} or later, or remove the version if nothing here uses {title}"
            raise Mistake(message, help, "input/unsupported-version")
        return version

    return ReadBy(read, {"type": ["string", "number"]})


# The default versions are part of kgen/v1: they stay when kgen learns later releases.


class Kueue(Section):
    """The Kueue installation."""

    version: Annotated[Version, _version_of("kueue")] = parsed(_VERSION, "0.19")
    config: FilePath | None = optional(
        "The installed Configuration, bare or in its ConfigMap. Checks read it, and the two keys below are merged "
        "into a copy in patches/."
    )
    wait_for_pods_ready: Annotated[WaitForPodsReady, OR_TRUE] | None = optional(
        "Requeue workloads whose pods do not become ready: true, or Kueue's own keys. It needs `config`."
    )
    fair_sharing: Annotated[FairSharingConfig, OR_TRUE] | None = optional(
        "Share a cohort's unused quota by weight: true, or Kueue's own keys. It needs `config`."
    )


class KServe(Section):
    """The KServe installation."""

    version: Annotated[Version, _version_of("kserve")] = parsed(_VERSION, "0.20")
    mode: Mode = optional("How services are deployed, unless they say otherwise.", "knative")
    uri_schemes: tuple[str, ...] = optional(
        "Further schemes of model URIs, such as mlflow, which installed ClusterStorageContainers fetch.", ()
    )
    annotate_mode: bool = optional(
        "Write the mode annotation on every service. With false, only those that give their own `mode` get it, and "
        "`mode` here says what KServe's default is.",
        True,
    )


class FlagsJob(Entry):
    """The Job that sets Knative's flags."""

    name: Name | None = optional("What follows kgen-features- in its name. By default the environment's name.")
    image: str = optional("An image with kubectl on its PATH: a reference, or a key of `images`.", KUBECTL_IMAGE)
    pull_secret: Name | None = optional("The Secret, in Knative's namespace, that the image is pulled with.")


class Knative(Section):
    """The Knative Serving installation."""

    version: Annotated[Version, _version_of("knative")] = parsed(_VERSION, "1.23")
    install: Literal["job", "manifests", "kustomize", "operator", "external"] = optional(
        "How feature flags reach it: a Job that patches config-features (job), a partial ConfigMap (manifests), a "
        "component in patches/ (kustomize), a partial KnativeServing (operator), or not at all (external), when "
        "`features` says what is on.",
        "job",
    )
    job: FlagsJob = parsed("The Job of `install: job`.", {})
    namespace: ShortName = optional("The namespace that it is installed in.", "knative-serving")
    features: dict[str, str] = collection("Further keys of config-features to set.")


class Kfp(Section):
    """The Kubeflow Pipelines installation."""

    version: Annotated[Version, _version_of("kfp")] = parsed(_VERSION, "2.17")
    store: Literal["kubernetes", "database"] = optional(
        "Where it keeps pipelines. With kubernetes, Pipeline and PipelineVersion objects are rendered.", "database"
    )


class Katib(Section):
    """The Katib installation."""

    version: Annotated[Version, _version_of("katib")] = parsed(_VERSION, "0.19")
    config: FilePath | None = optional(
        "The installed katib-config, bare or in its ConfigMap. Checks read it, and `images` is merged into a copy in "
        "patches/."
    )
    images: dict[str, str] = collection(
        "The image for an algorithm, an early stopping or a kind of collector, by its name. It needs `config`."
    )


class Cluster(Section):
    """The cluster, and what is installed in it."""

    context: str | None = optional("The kubeconfig context for `kgen diff`. By default the current one.")
    kueue: Kueue = parsed("The Kueue installation.", {})
    kserve: KServe = parsed("The KServe installation.", {})
    knative: Knative = parsed("The Knative Serving installation.", {})
    kfp: Kfp = parsed("The Kubeflow Pipelines installation.", {})
    katib: Katib = parsed("The Katib installation.", {})
