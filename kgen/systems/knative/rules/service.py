"""What Knative's webhook asks of a Service beside its pod: names, annotations and traffic."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core import names
from kgen.core.findings import Problem, error, warning
from kgen.core.objects import Json, Object, dig, entries, mapping, text
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import Fault, as_key, shown
from kgen.systems.knative import GROUP
from kgen.systems.knative.flags import FLAGS
from kgen.systems.knative.revisions import ROLLOUT_KEYS, SCALER
from kgen.systems.knative.rules.settings import ROLLOUT
from kgen.systems.knative.services import TEMPLATE

_A_LABEL = "use at most 63 lower-case letters, digits and -, and start with a letter"
_ON_THE_POD = ("serving.knative.dev/progress-deadline", "queue.sidecar.serving.knative.dev/", names.QUEUE_MARKS)


@for_objects(GROUP, "Service")
def own_names(obj: Object, state: DesiredState) -> Iterator[Problem]:
    for path, message, help in _names(obj):
        yield error("knative/invalid-name", obj.at(*path), message, help)


@for_objects(GROUP, "Service")
def marks(obj: Object, state: DesiredState) -> Iterator[Problem]:
    for part in ("labels", "annotations"):
        for key in mapping(obj.body, "metadata", part):
            place, help = as_key(obj.at("metadata", part, key)), f"move it to spec.template.metadata.{part}"
            if part == "annotations" and key.startswith(SCALER):
                yield error("knative/misplaced", place, f"Knative takes {key} only on the template", help)
            elif key.startswith(_ON_THE_POD) and key not in mapping(obj.body, *TEMPLATE, "metadata", part):
                yield warning("knative/misplaced", place, f"{key} has no effect here, as no revision gets it", help)
    for key in mapping(obj.body, *TEMPLATE, "metadata", "annotations").keys() & ROLLOUT_KEYS:
        place, help = as_key(obj.at(*TEMPLATE, "metadata", "annotations", key)), "move it to the Service's annotations"
        yield warning("knative/misplaced", place, f"{key} has no effect on the template", help)
    for holder in ((), TEMPLATE):
        for key in mapping(obj.body, *holder, "metadata", "annotations"):
            flag = key.replace("features.knative.dev/", "kubernetes.")
            if flag in FLAGS and flag != "kubernetes.podspec-dryrun":
                place, help = (
                    obj.at(*holder, "metadata", "annotations", key),
                    f"set {flag} in Knative's config-features",
                )
                yield warning("knative/flag-ignored", as_key(place), "an annotation turns no flag on", help)


@for_objects(GROUP, "Service")
def settings(obj: Object, state: DesiredState) -> Iterator[Problem]:
    written = mapping(obj.body, "metadata", "annotations")
    key = next((key for key in ROLLOUT_KEYS if key in written), "")
    if not ROLLOUT.takes(value := text(written, key)):
        message = f"Knative refuses {shown(value)} for rollout-duration"
        yield error("knative/invalid-setting", obj.at("metadata", "annotations", key), message, ROLLOUT.help)
    path = (*TEMPLATE, "spec", "containerConcurrency")
    if type(count := dig(obj.body, *path)) is int and count < 0:
        help = "write 0 for no limit, or more"
        yield error("knative/invalid-setting", obj.at(*path), f"containerConcurrency is {count}", help)


@for_objects(GROUP, "Service")
def traffic(obj: Object, state: DesiredState) -> Iterator[Problem]:
    targets, tags = list(entries(obj.body, "spec", "traffic")), set()
    for index, target in targets:
        faults = list(_target(target))
        if (tag := text(target, "tag")) in tags:
            faults.append((("tag",), f"two targets have the tag {tag}", "rename one"))
        tags |= {tag} - {""}
        for path, message, help in faults:
            yield error("knative/invalid-traffic", obj.at("spec", "traffic", index, *path), message, help)
    shares = [target.get("percent") or 0 for _, target in targets]
    if shares and all(type(share) is int for share in shares) and sum(shares) != 100:
        message, help = f"the targets take {sum(shares)}% of the traffic", "make their percents add up to 100"
        yield error("knative/invalid-traffic", as_key(obj.at("spec", "traffic")), message, help)


def _is_label(name: str) -> bool:
    """As RFC 1035 has it."""
    return names.is_dns_label(name) and name[0].isalpha()


def _names(obj: Object) -> Iterator[Fault]:
    for holder in (("metadata",), (*TEMPLATE, "metadata")):
        for field in ("name", "generateName"):
            name = text(obj.body, *holder, field)
            if name and not _is_label(name if field == "name" or name[-1] != "-" else f"{name[:-1]}a"):
                yield (*holder, field), f"Knative refuses the {field} {shown(name)}", _A_LABEL
    if not obj.name and not dig(obj.body, "metadata", "generateName"):
        yield ("metadata",), "this Service has no name", "add metadata.name"
    path = (*TEMPLATE, "metadata", "name")
    if (revision := text(obj.body, *path)) and not revision.startswith(f"{obj.name}-"):
        help = f"write {obj.name}-{revision}, or leave it out" if obj.name else "leave it out"
        yield path, "a revision's name must start with its Service's", help


def _target(target: Json) -> Iterator[Fault]:
    revision, share, tag = text(target, "revisionName"), target.get("percent"), text(target, "tag")
    for field in ("configurationName", "url"):
        if target.get(field):
            yield (field,), f"a Service's target cannot have a {field}", "remove it"
    if revision and not names.is_label_key(revision):
        yield ("revisionName",), f"{shown(revision)} is not the name of a revision", _A_LABEL
    if target.get("latestRevision") is bool(revision):
        message = "this target is both a named revision and the latest" if revision else "this target names no revision"
        yield ("latestRevision",), message, "give either revisionName or latestRevision: true"
    if share is not None and not (type(share) is int and 0 <= share <= 100):
        yield ("percent",), f"a target cannot take {shown(share)} percent of the traffic", "write 0 to 100, unquoted"
    if tag and not _is_label(tag):
        yield ("tag",), f"Knative refuses the tag {shown(tag)}", _A_LABEL
