"""The renderers, in the order that they depend on one another."""

from __future__ import annotations

from kgen import lockfile
from kgen.core.findings import Invalid, error, note
from kgen.core.objects import Identity, Object
from kgen.core.state import DesiredState
from kgen.core.systems import systems
from kgen.engine.render.context import Context
from kgen.engine.render.included import include_manifests, render_namespaces
from kgen.model.config import Config
from kgen.source.layers import Source
from kgen.systems.gitops import render as gitops
from kgen.systems.knative.render.features import render_features
from kgen.systems.kserve.render.services import render_services
from kgen.systems.kubernetes.render import render_scheduler
from kgen.systems.kueue import render as kueue


def render_environment(source: Source, config: Config, *, locked: bool = True) -> Context:
    ctx = _with_lock(source, config) if locked else Context(source, config)
    _note_later_versions(ctx)
    render_namespaces(ctx)
    kueue.render(ctx)
    render_scheduler(ctx)
    render_services(ctx)
    include_manifests(ctx)
    _render_katib(ctx)
    ctx.images.pin_all(ctx.objects)
    ctx.pods = DesiredState(ctx.objects, config).pods
    if config.pipelines:
        from kgen.systems.kfp import render as pipelines

        pipelines.render(ctx)
    render_features(ctx)
    _refuse_duplicates(ctx)
    gitops.render(ctx)
    return ctx


def _with_lock(source: Source, config: Config) -> Context:
    try:
        return Context(source, config, lockfile.load(source))
    except Invalid as invalid:
        ctx = Context(source, config)
        ctx.problems += invalid.problems
        return ctx


def _render_katib(ctx: Context) -> None:
    if ctx.config.experiments:
        from kgen.systems.katib.render.experiments import render_experiments

        render_experiments(ctx)
    if ctx.config.cluster.katib.config or ctx.config.cluster.katib.images:
        from kgen.systems.katib.render.configuration import render_configuration

        render_configuration(ctx)


def _note_later_versions(ctx: Context) -> None:
    for key, system in systems().items():
        if system.versions and (version := getattr(ctx.config.cluster, key).version) > (newest := system.versions[1]):
            title = system.title
            message = f"{title} {version} is later than kgen knows, so it gets the rules of {newest}"
            help = f"upgrade kgen, or read {title}'s release notes for changes to its API"
            ctx.problems.append(note("input/later-version", ("cluster", key, "version"), message, help))


def _refuse_duplicates(ctx: Context) -> None:
    """An external entry may stand beside an included manifest of the object: the manifest is what counts."""
    seen: dict[Identity, Object] = {}
    for obj in sorted(ctx.objects, key=lambda obj: obj.external):
        first = seen.setdefault(obj.identity, obj)
        if first is not obj and not obj.external:
            help = "set cluster.knative.install: job, or external" if obj.shared else "rename or remove one of them"
            message, other = f"{obj.identity} is rendered twice", ("it also comes from the entry", first.at())
            ctx.problems.append(error("input/duplicate-object", obj.at(), message, help, other))
    ctx.objects = list(seen.values())
