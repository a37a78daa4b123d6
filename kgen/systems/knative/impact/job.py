"""Knative's flags as flags, where a Job sets them: it writes its own keys, and leaves every other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from kgen.core.objects import Json, Object, mapping, text
from kgen.core.waves import sets_flags
from kgen.core.words import listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.compare import Field
from kgen.engine.diff.pairs import Pair, delete_command
from kgen.systems.knative.render.job import config_map, flags_set_by


def committed_flags(objects: Iterable[Object]) -> list[Object]:
    bodies = filter(None, map(flags_set_by, objects))
    return [Object(body, {(): ()}, shared=True, external=True) for body in bodies]


def flags_pair(flags: Object, before: Json | None) -> Pair:
    """Knative ignores a value's case."""
    fields = [
        Field(("data", key), mapping(before, "data").get(key), value)
        for key, value in mapping(flags.body, "data").items()
        if text(before, "data", key).lower() != str(value).lower()
    ]
    return Pair(flags.identity, before or config_map(flags.namespace, {}), flags, fields)


def released(before: Iterable[Object], flags: Sequence[Object]) -> list[str]:
    """A note on the flags that a commit set, and that nothing sets now."""
    still = {key for obj in flags for key in mapping(obj.body, "data")}
    keys = sorted({key for obj in before for key in mapping(obj.body, "data")} - still)
    note = f"no longer set, and left as they are in the cluster unless `features` disables them: {listing(keys)}"
    return [note] if keys else []


def explain_job(flags: Pair, pairs: Iterable[Pair], is_installed: bool) -> None:
    """Against a cluster: why the flags would not come with the next sync."""
    job = next((p for p in pairs if p.after and p.identity.kind == "Job" and sets_flags(p.identity)), None)
    if not is_installed:
        message = f"the cluster has no {flags.identity}, so the sync waits until Knative is installed there"
        (flags if flags.fields or not job else job).say(Level.BLOCKS, message)
    elif job and job.before and text(job.before, "status", "completionTime"):
        again = f"run `{delete_command(job.identity)}`, and the next sync runs it again"
        flags.say(Level.BREAKS, f"these were changed after the Job set them, which no sync undoes: {again}")
    elif job and job.before:
        flags.say(Level.BLOCKS, f"{job.identity} has yet to set these, and the sync waits for it: see its pod")
