"""What the environments say about where to pull from."""

from __future__ import annotations

from collections.abc import Sequence

from kgen.core.findings import Invalid, KgenError, Problem, resolve
from kgen.core.systems import Release, systems
from kgen.core.words import listing
from kgen.model.config import Config
from kgen.model.validate import validate
from kgen.source.discovery import Environment
from kgen.source.layers import Source


def releases_for(environments: Sequence[Environment]) -> list[Release]:
    """Each system's releases, the oldest first. With no environment, the default versions of everything."""
    configs = [_config(environment) for environment in environments]
    configs = configs or [validate({"apiVersion": "kgen/v1", "gitops": {"tool": x}})[0] for x in ("argocd", "flux")]
    return sorted(
        {release for config in configs for system in systems().values() for release in system.releases(config)}
    )


def context_for(environments: Sequence[Environment]) -> str | None:
    """The kubeconfig context that the environments name, if they name one."""
    contexts = sorted({_config(environment).cluster.context or "" for environment in environments} - {""})
    if len(contexts) > 1:
        raise KgenError(f"the environments name several clusters: {listing(contexts)}", "choose one with --context")
    return contexts[0] if contexts else None


def _config(environment: Environment) -> Config:
    """Only a mistake under `cluster` could change what is pulled."""
    problems: Sequence[Problem]
    try:
        source = Source(environment)
    except Invalid as invalid:
        problems, located = invalid.problems, None
    else:
        config, mistakes, _ = validate(source.data)
        problems, located = [each for each in mistakes if _is_under_cluster(each)], source
        if not problems:
            return config
    first = resolve(problems, located)[0]
    raise KgenError(f"cannot tell what {environment.name} runs: {first.location}: {first.message}", first.help)


def _is_under_cluster(problem: Problem) -> bool:
    return getattr(problem.at, "path", problem.at)[:1] == ("cluster",)
