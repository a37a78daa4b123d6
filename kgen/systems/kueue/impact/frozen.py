"""What Kueue's webhooks will not let change in an object that it queues. With no cluster, it is taken to be running."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kgen.core import names
from kgen.core.objects import Json, dig, entries, mapping, sequence, text
from kgen.core.systems import kind_of
from kgen.core.versions import Version
from kgen.core.words import listing
from kgen.core.workloads import Workload
from kgen.engine.diff.compare import Field, differences
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.impact.immutable import must_replace
from kgen.engine.diff.normal import normal_value
from kgen.engine.diff.pairs import Pair
from kgen.systems.kueue import GROUP

_SERVING = ("Deployment", "StatefulSet", "LeaderWorkerSet")
_SUSPEND = (("spec", "suspend"), ("spec", "runPolicy", "suspend"), ("spec", "rayClusterConfig", "suspend"))
_SHAPE = (
    *("nodeSelector", "affinity", "tolerations", "runtimeClassName", "priority", "topologySpreadConstraints"),
    *("overhead", "resourceClaims"),
)
Refusals = Iterator[tuple[str, bool]]  # what may not change while it runs, and whether that holds at other times too


def explain_workload(pair: Pair, comparison: Comparison) -> None:
    if not (pair.before and pair.after):
        return
    before, after, kind = pair.before, pair.after.body, pair.identity.kind
    if not any(text(body, "metadata", "labels", names.QUEUE_LABEL) for body in (before, after)):
        return
    old, new = comparison.before.run_by(pair), comparison.after.run_by(pair)
    if not kind_of(*pair.kind).workloads or not all(_is_queued_as(each, kind) for each in old + new):
        return
    stored, version = comparison.stored(pair), comparison.config.cluster.kueue.version
    labels = mapping(after, "metadata", "labels")
    found = dict(frozen_labels(mapping(before, "metadata", "labels"), labels, version))
    if kind in _SERVING:
        runs = not stored or bool(dig(stored, "status", "readyReplicas"))
        if kind != "Deployment" and labels.get(names.QUEUE_LABEL):
            found |= frozen_shape(old[0], new[0], version, pair.fields)
    else:
        runs = not _is_suspended(after, stored)
        if found.get("queue"):
            queues = ((each.namespace, each.name) for each in comparison.after.of_kind(GROUP, "LocalQueue"))
            found["queue"] = (pair.identity.namespace, "default") in queues
        found |= _of_a_job(before, after, not _is_suspended(stored), version)
    if version >= (0, 19) and _gates(after) - _gates(before):
        found["admission gates"] = True
    if refused := [what for what, always in found.items() if always or runs]:
        when = "" if any(found.values()) else " while it runs"
        must_replace(pair, f"Kueue refuses this change to its {listing(refused)}{when}")


def frozen_labels(before: Json, after: Json, kueue: Version) -> Refusals:
    """A removal is refused at any time."""
    if text(before, names.QUEUE_LABEL) != (queue := text(after, names.QUEUE_LABEL)):
        yield "queue", not queue
    old, new = (text(labels, names.PRIORITY_LABEL) for labels in (before, after))
    if old != new and (kueue < (0, 15) or not (old and new)):
        yield "priority", not new


def _is_queued_as(workload: Workload, kind: str) -> bool:
    """As against what makes such an object, as a CronJob makes Jobs. A RayJob that is passed over is guarded too."""
    return kind == "RayJob" or any(name.rpartition("/")[2] == kind.lower() for name in workload.integrations)


def _is_suspended(*bodies: Json) -> bool:
    """By the first that says."""
    if bodies[-1].get("kind") == "Pod":
        return {"name": f"{GROUP}/admission"} in sequence(bodies[-1], "spec", "schedulingGates")
    return next((said for body in bodies for path in _SUSPEND if (said := dig(body, *path)) is not None), None) is True


def _of_a_job(before: Json, after: Json, was_running: bool, kueue: Version) -> Refusals:
    def marks(part: str, name: str) -> list[str]:
        return [text(body, "metadata", part, f"{GROUP}/{name}") for body in (before, after)]

    elastic = [each == "true" and kueue >= (0, 18) for each in marks("annotations", "elastic-job")]
    if len(set(elastic)) > 1:
        yield "elastic-job annotation", True
    if len(set(marks("labels", "max-exec-time-seconds"))) > 1:
        yield "max-exec-time-seconds", was_running
    if len(set(marks("labels", "prebuilt-workload-name"))) > 1 and not elastic[0]:
        yield "prebuilt workload", False
    old_group, group = marks("labels", "pod-group-name")
    if before.get("kind") == "Pod" and old_group not in ("", group):
        yield "pod group", True
    if before.get("kind") == "Job" and was_running:
        sizes = {1 if (size := dig(body, "spec", "parallelism")) is None else size for body in (before, after)}
        if marks("annotations", "job-min-parallelism")[0] and len(sizes) > 1:
            yield "parallelism", True
        if len({each.lower() == "true" for each in marks("annotations", "job-completions-equal-parallelism")}) > 1:
            yield "job-completions-equal-parallelism annotation", False


def frozen_shape(old: Workload, new: Workload, kueue: Version, changed: Sequence[Field] = ()) -> Refusals:
    """Kueue never rewrites the Workload of a StatefulSet or a LeaderWorkerSet, so its pods keep their shape.

    With `changed`, only those fields of the object count: a sync leaves what others added.
    """
    sizes = {sum(pod.count for pod in each.pods) for each in (old, new)}
    if len(sizes) > 1 and 0 not in sizes and (new.obj.kind == "StatefulSet" or kueue >= (0, 19)):
        yield "number of pods", True
    if len(old.pods) != len(new.pods):
        yield "leader", True
        return
    for was, pod in zip(old.pods, new.pods, strict=True):
        for keys in (field.keys for field in differences(("", ""), _shape(was.spec), _shape(pod.spec))):
            if not changed or any(each.overlaps((*pod.root, "spec", keys[0])) for each in changed):
                yield f"pods' {next((key for key in ('requests', 'ports') if key in keys), keys[0])}", True


def _shape(spec: Json) -> Json:
    """Limits are no part of it, even where they stand in for requests."""

    def asked(holder: Json) -> Json:
        return {"resources": {"requests": dig(holder, "resources", "requests")}, "ports": holder.get("ports")}

    kinds = ("containers", "initContainers")
    lists = {key: [asked(each) | {"index": index} for index, each in entries(spec, key)] for key in kinds}
    shape: Json = normal_value({key: spec.get(key) for key in _SHAPE} | asked(spec) | lists)
    return shape


def _gates(body: Json) -> set[str]:
    written = text(body, "metadata", "annotations", f"{GROUP}/admission-gated-by")
    return {each.strip() for each in written.split(",")} - {""}
