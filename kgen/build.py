"""The one place that chains the stages: source, model, render, check, output."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from kgen.core.findings import At, Finding, Invalid, Location, Problem, error, has_errors, locate, resolve
from kgen.core.objects import Identity, Json, Object, mapping, text
from kgen.core.state import DesiredState
from kgen.engine.check.ignore import silence
from kgen.engine.check.run import run_rules
from kgen.engine.render.context import Context
from kgen.engine.render.environment import render_environment
from kgen.engine.schemas.folder import nearest_folder
from kgen.engine.schemas.run import check_schemas, without_repeats
from kgen.model.invalid_parts import InvalidParts
from kgen.model.validate import defaults, validate
from kgen.output.layout import lay_out
from kgen.source.discovery import Environment, environments_in
from kgen.source.ignored import check_ignored
from kgen.source.layers import Source

_ABOUT_GIT = ("secret/", "lock/")  # codes that do not bear on a file that is never committed
_CAN_BE_EXTERNAL = ("platforms", "queues", "cohorts", "priorities", "admissionChecks")


class Validation(NamedTuple):
    """How objects are checked against schemas."""

    schemas: Path | None = None  # by default the nearest schemas/ folder
    kubeconform: bool = False

    def problems(self, objects: list[Object], folder: Path | None) -> list[Problem]:
        problems = check_schemas(objects, folder)
        if self.kubeconform:
            from kgen.engine.schemas.kubeconform import run_kubeconform

            problems += run_kubeconform(objects, folder)
        return problems


DEFAULT_VALIDATION = Validation()


class Build:
    """An environment, rendered in memory and checked. Bad input gives findings, never an exception."""

    def __init__(
        self,
        environment: Environment,
        *,
        check: bool = True,
        locked: bool = True,
        validation: Validation = DEFAULT_VALIDATION,
    ) -> None:
        """With `locked=False`, as if there were no kgen.lock."""
        self.environment = environment
        self.source: Source | None = None  # None when the files could not be read
        self.state: DesiredState | None = None
        self.problems: list[Problem] = []
        self._rendered: Context | None = None
        self._validation = validation
        self._schemas: Path | None = None
        self._silenceable: set[int] = set()  # the ids of the problems that were found in finished output
        self._fully_checked = False
        try:
            self.source = source = Source(environment)
        except Invalid as invalid:
            self.problems += invalid.problems
            return
        config, mistakes, removed = validate(source.data)
        self._rendered = ctx = render_environment(source, config, locked=locked)
        self.state = DesiredState(ctx.objects, config, ctx)
        invalid_parts = InvalidParts(removed)
        self.problems = [*source.problems, *mistakes, *invalid_parts.of_rendering(ctx.problems)]
        if check and invalid_parts.allows_rules:
            self._schemas = validation.schemas or nearest_folder(environment.folder)
            found = run_rules(self.state) + validation.problems([*self.objects, *ctx.controllers], self._schemas)
            self._silenceable, self._fully_checked = set(map(id, found)), not removed
            self.problems += invalid_parts.of_rules(found)

    @property
    def objects(self) -> list[Object]:
        """What is synced: the objects of cluster/."""
        return [obj for obj in self.state.objects if not obj.external] if self.state else []

    @property
    def flags(self) -> list[Object]:
        """What a sync sets without applying it: the part of config-features that a Job writes, if there is one."""
        return [self._rendered.flags] if self._rendered and self._rendered.flags else []

    @property
    def controllers(self) -> list[Object]:
        """What syncs them: the objects of gitops/."""
        return self._rendered.controllers if self._rendered else []

    @cached_property
    def findings(self) -> list[Finding]:
        problems = self.problems
        if self.source and self.state and (entries := self.state.config.ignore):
            problems = silence(problems, entries, self.source, is_fatal=self._is_fatal, was_checked=self._was_checked)
        return resolve(without_repeats(problems, self.source), self.source)

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    def files(self) -> Mapping[str, str]:
        """The text of each file of rendered/, by its path there. Only a build that is `ok` has them."""
        if not self.ok:
            raise Invalid(*(problem for problem in self.problems if problem.severity == "error"))
        return self.layout

    @cached_property
    def layout(self) -> Mapping[str, str]:
        """What `files` gives, also for a build that has errors."""
        if not (ctx := self._rendered):
            return {}
        return lay_out(
            ctx.objects, ctx.files, every_folder=bool(ctx.config.gitops and ctx.config.gitops.tool == "flux")
        )

    def with_manifests(self, objects: list[Object], problems: list[Problem]) -> list[Finding]:
        """What applying these objects to its cluster would add to its findings, or what keeps it from rendering."""
        fatal = [problem for problem in self.problems if self._is_fatal(problem)]
        if fatal or not (self._rendered and self.state and self.source):
            return resolve([*problems, *fatal], self.source)
        config, ctx, replaced = self.state.config, copy(self._rendered), {obj.identity for obj in objects if obj.name}
        ctx.objects = [*objects, *(obj for obj in ctx.objects if obj.identity not in replaced)]
        state = DesiredState(ctx.objects, config, ctx)
        state.submitted = set(objects)
        ctx.pods = [
            *(pod for obj in objects for workload in state.workloads_of(obj) for pod in workload.pods),
            *(pod for pod in ctx.pods if pod.workload.whole.identity not in replaced),
        ]
        before = {each for each in self.problems if not _leaves_pods_unchecked(each)}
        added = [each for each in run_rules(state) if each not in before and not each.code.startswith(_ABOUT_GIT)]
        added += self._validation.problems(objects, self._schemas)
        kept = silence(added, config.ignore, self.source, is_fatal=lambda _: False, was_checked=lambda _: False)
        return resolve(without_repeats([*problems, *kept], self.source), self.source)

    def locate(self, at: At) -> Location:
        return locate(at, self.source)

    def _is_fatal(self, problem: Problem) -> bool:
        return problem.severity == "error" and id(problem) not in self._silenceable

    def _was_checked(self, code: str) -> bool:
        if code == "schema/kubeconform" and not self._validation.kubeconform:
            return False
        return self._fully_checked and (self._schemas is not None or not code.startswith("schema/"))


def build_all(environments: Sequence[Environment], validation: Validation = DEFAULT_VALIDATION) -> list[Build]:
    """Build each environment, and check it against all that share its cluster, whether they were named or not."""
    with paused_collector():
        builds = [Build(environment, validation=validation) for environment in environments]
        _refuse_shared_objects([*builds, *_neighbours(builds)], builds)
        ignored = check_ignored({build.source: build.layout for build in builds if build.source})
        for build in builds:
            build.problems += ignored.get(build.source, []) if build.source else []
    return builds


def check_manifests(
    objects: list[Object],
    problems: list[Problem],
    cluster: Json | None = None,
    validation: Validation = DEFAULT_VALIDATION,
) -> list[Finding]:
    """Check plain manifests together, with the defaults of a kgen.yaml that has at most `cluster`."""
    config = defaults(cluster)
    state = DesiredState(objects, config)
    nearest_to = cache(nearest_folder)
    by_schemas: dict[Path | None, list[Object]] = {}
    for obj in objects:
        home = Path(getattr(obj.source, "name", "")).parent
        by_schemas.setdefault(validation.schemas or nearest_to(home) or nearest_to(Path()), []).append(obj)
    found = [problem for folder, members in by_schemas.items() for problem in validation.problems(members, folder)]
    return resolve(without_repeats([*problems, *run_rules(state), *found], None), None)


def findings_of(builds: Sequence[Build]) -> list[Finding]:
    """A mistake in a base that several environments extend is reported once."""
    return list(dict.fromkeys(finding for build in builds for finding in build.findings))


@contextmanager
def paused_collector() -> Iterator[None]:
    """A build makes many objects and frees few, so looking for cycles among them only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _leaves_pods_unchecked(problem: Problem) -> bool:
    """Whether it says that a platform lacks a fact, which bears on any pod."""
    return problem.code.endswith("/not-checked") and type(problem.at) is tuple and problem.at[:1] == ("platforms",)


def _context(source: Source | None) -> str:
    return text(source.data, "cluster", "context") if source else ""


def _neighbours(builds: list[Build]) -> Iterator[Build]:
    """The environments beside these that name one of their contexts."""
    contexts = {_context(build.source) for build in builds} - {""}
    folders = {os.path.realpath(build.environment.folder) for build in builds}
    parents = {Path(os.path.abspath(build.environment.folder)).parent for build in builds if _context(build.source)}
    for environment in (each for parent in sorted(parents) for each in environments_in(parent)):
        try:
            if os.path.realpath(environment.folder) not in folders and _context(Source(environment)) in contexts:
                yield Build(environment, check=False)
        except Invalid:
            continue  # it is reported when it is built itself


def _refuse_shared_objects(everyone: list[Build], named: list[Build]) -> None:
    """An environment that another one extends is its base, not a second writer, unless it has been rendered."""
    owners: dict[tuple[str, Identity], tuple[Build, Object]] = {}
    flags: dict[tuple[str, Identity, str], tuple[Build, Object]] = {}
    bases = {layer.path.resolve() for build in everyone if build.source for layer in build.source.layers[:-1]}
    for build in everyone:
        is_base = build not in named and build.environment.file.resolve() in bases
        if not (context := _context(build.source)) or (is_base and not build.environment.rendered.exists()):
            continue
        for obj in (*build.flags, *(obj for obj in build.objects if obj.shared)):
            for key, value in mapping(obj.body, "data").items():
                first, theirs = flags.setdefault((context, obj.identity, key), (build, obj))
                if first in named and (ours := theirs.body["data"][key]).lower() != value.lower():
                    name = build.environment.name
                    message = f"{key} is {ours} here, and {value} in {name}, which shares the cluster {context}"
                    help, note = "give it one value in both", (f"{name} sets it", build.locate(obj.at("data", key)))
                    first.problems.append(error("input/shared-object", theirs.at("data", key), message, help, note))
        for obj in (*build.objects, *build.controllers):
            first, theirs = owners.setdefault((context, obj.identity), (build, obj))
            if first is not build and first in named:
                name = build.environment.name
                message = f"{obj.identity} is also rendered by {name}, which shares the cluster {context}"
                help = f"in one of the two environments, {_way_to_yield(theirs)}"
                note = (f"{name} renders it", build.locate(obj.at()))
                first.problems.append(error("input/shared-object", theirs.at(), message, help, note))


def _way_to_yield(obj: Object) -> str:
    origin = () if obj.source else obj.origins[()]
    if obj.shared:
        return "set cluster.knative.install: job"
    if origin == ("gitops",):
        return "give gitops another name"
    if origin[2:3] == ("namespaces",):
        return "take this namespace off the queue, or write localQueues: {NAME: {namespaces: [...], external: true}}"
    if origin and origin[0] in _CAN_BE_EXTERNAL:
        return "remove or rename it, or set external: true"
    return "remove it (null removes an inherited entry), or rename it"
