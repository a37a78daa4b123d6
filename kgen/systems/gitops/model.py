"""`gitops`: the controller that syncs the output."""

from typing import Annotated, Any, Literal

from kgen.model.base import Section, Shorthand, optional
from kgen.model.types import Entry, Name, ShortName


class Destination(Section):
    """A cluster, as Argo CD knows it."""

    server: str | None = optional("Its API server's URL.")
    name: str | None = optional("Its name in Argo CD.")
    namespace: ShortName | None = optional("The namespace for objects that are rendered without one.")


def _destination(value: Any) -> Any:
    return {"server" if "://" in value else "name": value} if isinstance(value, str) else value


class GitOps(Entry):
    """The Argo CD Application, or the Flux Kustomizations."""

    tool: Literal["argocd", "flux"] = optional("The controller.", "argocd")
    repo: str | None = optional("The git repository's URL.")
    revision: str | None = optional("The branch, tag or commit to sync. By default HEAD.")
    path: str | None = optional(
        "The environment's folder in the repository. By default where it is in the git work tree."
    )
    namespace: ShortName | None = optional("The controller's namespace. By default argocd, or flux-system.")
    prune: bool = optional("Delete objects that are no longer rendered.", True)
    project: Name | None = optional("Argo CD's project. By default `default`.")
    destination: Annotated[Destination, Shorthand(_destination, {"type": "string"})] | None = optional(
        "Argo CD's destination: a URL, a cluster's name, or {server, name, namespace}. By default its own cluster."
    )
    source: Name | None = optional("Flux's GitRepository. By default flux-system.")
    sops_secret: Name | None = optional(
        "The Secret with the keys that Flux decrypts SOPS manifests with. By default sops-age or sops-gpg, as the "
        "files are encrypted, and none for a cloud's key service."
    )
