"""Knative's flags as flags, where a Job sets them: it writes its own keys, and leaves every other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from kgen.core.objects import Json, Object, mapping, text
from kgen.core.waves import sets_flags
from kgen.core.words import listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.compare import Field
from kgen.engine.diff.live import Live
from kgen.engine.diff.pairs import Pair, delete_command
from kgen.systems.knative.render.job import config_map, flags_set_by

if TYPE_CHECKING:
    from kgen.build import Build


def at_commit(pairs: list[Pair], committed: list[Object], build: Build, notes: list[str]) -> None:
    """The flags that the commit's Job set join its objects."""
    bodies = filter(None, map(flags_set_by, committed))
    committed += [Object(body, {(): ()}, shared=True, external=True) for body in bodies]
    were_set = [obj for obj in committed if obj.external or any(obj.identity == x.identity for x in build.flags)]
    for flags in build.flags:
        pairs[:] = [pair for pair in pairs if pair.after or pair.identity != flags.identity]
        pairs.append(_flags_pair(flags, were_set[-1].body if were_set else None))
    still = _keys([*build.flags, *(obj for obj in build.objects if obj.shared)])
    if keys := listing(sorted(_keys(were_set) - still)):
        notes.append(f"no longer set, and left as they are in the cluster unless `features` disables them: {keys}")


def in_cluster(pairs: list[Pair], objects: Sequence[Object], live: Live) -> None:
    for flags in (obj for obj in objects if obj.external):
        pairs.append(pair := _flags_pair(flags, live.objects.get(flags.identity)))
        _explain_job(pair, pairs, flags.identity in live.objects)


def _keys(objects: Iterable[Object]) -> set[str]:
    return {key for obj in objects for key in mapping(obj.body, "data")}


def _flags_pair(flags: Object, before: Json | None) -> Pair:
    """Knative ignores a value's case."""
    fields = [
        Field(("data", key), mapping(before, "data").get(key), value)
        for key, value in mapping(flags.body, "data").items()
        if text(before, "data", key).lower() != str(value).lower()
    ]
    return Pair(flags.identity, before or config_map(flags.namespace, {}), flags, fields)


def _explain_job(flags: Pair, pairs: Iterable[Pair], is_installed: bool) -> None:
    """Why the flags would not come with the next sync."""
    job = next((p for p in pairs if p.after and p.identity.kind == "Job" and sets_flags(p.identity)), None)
    if not is_installed:
        message = f"the cluster has no {flags.identity}, so the sync waits until Knative is installed there"
        (flags if flags.fields or not job else job).say(Level.BLOCKS, message)
    elif job and job.before and text(job.before, "status", "completionTime"):
        again = f"run `{delete_command(job.identity)}`, and the next sync runs it again"
        flags.say(Level.BREAKS, f"these were changed after the Job set them, which no sync undoes: {again}")
    elif job and job.before:
        flags.say(Level.BLOCKS, f"{job.identity} has yet to set these, and the sync waits for it: see its pod")
