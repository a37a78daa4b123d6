"""`cluster.knative`."""

from typing import Annotated, Literal

from kgen.core.versions import Version
from kgen.model.base import Section, collection, optional, parsed
from kgen.model.types import VERSION, Entry, Name, ShortName, version_of
from kgen.systems.knative import SYSTEM

KUBECTL_IMAGE = "registry.k8s.io/kubectl:v1.34.1"
KUBECTL_ARCHITECTURES = ("amd64", "arm64", "ppc64le", "s390x")


class FlagsJob(Entry):
    """The Job that sets Knative's flags."""

    name: Name | None = optional("What follows kgen-features- in its name. By default the environment's name.")
    image: str = optional("An image with kubectl on its PATH: a reference, or a key of `images`.", KUBECTL_IMAGE)
    pull_secret: Name | None = optional("The Secret, in Knative's namespace, that the image is pulled with.")


class Knative(Section):
    """The Knative Serving installation."""

    version: Annotated[Version, version_of(SYSTEM)] = parsed(VERSION, "1.23")
    install: Literal["job", "manifests", "kustomize", "operator", "external"] = optional(
        "How feature flags reach it: a Job that patches config-features (job), a partial ConfigMap (manifests), a "
        "component in patches/ (kustomize), a partial KnativeServing (operator), or not at all (external), when "
        "`features` says what is on.",
        "job",
    )
    job: FlagsJob = parsed("The Job of `install: job`.", {})
    namespace: ShortName = optional("The namespace that it is installed in.", "knative-serving")
    features: dict[str, str] = collection("Further keys of config-features to set.")
