"""The job that a trial's template makes, and the command that Katib wraps."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import Any

from kgen.core import references
from kgen.core.findings import KeyPath, Problem, error, warning
from kgen.core.objects import Json, Object, dig, mapping, sequence, text
from kgen.core.quantity import Quantity
from kgen.core.state import DesiredState
from kgen.core.versions import Version
from kgen.core.words import listing, suggest
from kgen.engine.check.wording import only_if, shown
from kgen.engine.shapes import misfits
from kgen.engine.shapes.pods import JOB
from kgen.systems.katib.render.empties import empty_fields
from kgen.systems.katib.rules.metrics_folder import check_metrics_folder
from kgen.systems.katib.trials import TEMPLATE, WRAPPING, Job, collector_kind, primary_labels, primary_pods, trials

_POD = ("spec", "template", "spec")
_EVERY_POD_SINCE = Version(0, 18)  # before, only the pod that gets the collector needed the primary container


def scalars(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from scalars(item, (*path, key))
    else:
        yield path, value


def check_job(obj: Object, job: Job, state: DesiredState) -> Iterator[Problem]:
    if not text(job.body, "apiVersion") or not text(job.body, "kind"):
        yield error("katib/invalid-template", job.at(), "the trial's template needs apiVersion and kind", "add both")
    for key in ("name", "namespace"):
        if text(job.body, "metadata", key):
            message = f"the trial's template has a {key}, which Katib must choose"
            yield error("katib/invalid-template", job.at("metadata", key), message, "remove it")
    if (job.body.get("apiVersion"), job.body.get("kind")) == ("batch/v1", "Job"):
        yield from _survives_decoding(job)
        if text(job.body, *_POD, "restartPolicy") in ("", "Always"):
            message = "Kubernetes refuses a Job whose pod always restarts, so no trial can be made"
            yield error("katib/invalid-job", job.at(*_POD, "restartPolicy"), message, "set restartPolicy: Never")
    yield from _primary_containers(obj, state)


def _survives_decoding(job: Job) -> Iterator[Problem]:
    """The webhook reads the Job into Go's types, writes it out again, and refuses it if anything was lost."""
    yield from (misfit.error("katib/invalid-job", job.at) for misfit in misfits(job.body, JOB))
    for path in empty_fields(job.body):
        message = f"Katib refuses a Job whose {path[-1]} is {shown(dig(job.body, *path))}"
        yield error("katib/invalid-job", job.at(*path), message, "leave it out, which means the same")
    for path, value in scalars(job.body):
        if len(path) == 3 and path[1] in ("labels", "annotations") and not isinstance(value, str | None):
            yield error("katib/invalid-job", job.at(*path), f"{shown(value)} must be text", "put it in quotes")
        elif path[-1:] == ("sizeLimit",) and (amount := Quantity.maybe(value)) and str(amount) != value:
            message = f"Katib refuses a sizeLimit of {shown(value)}, as Kubernetes would spell it otherwise"
            yield error("katib/invalid-job", job.at(*path), message, f'write "{amount}"')
        elif len(path) > 2 and path[-3] == "resources" and "${trialParameters." in str(value):
            message = "Katib tests the template with a word for each parameter, which is no quantity"
            yield error("katib/invalid-job", job.at(*path), message, "give every trial the same resources")


def _primary_containers(obj: Object, state: DesiredState) -> Iterator[Problem]:
    name, at = text(obj.body, *TEMPLATE, "primaryContainerName"), obj.at(*TEMPLATE, "primaryContainerName")
    pods = {
        pod: {text(each.fields, "name"): each.path for each in pod.containers if not each.is_init}
        for pod in state.derived(trials).get(obj, ())
    }
    primary = primary_pods(obj, state)
    if pods and not primary and collector_kind(obj) != "Push":
        wanted = listing(f"{key}: {value}" for key, value in primary_labels(obj, state).items())
        message = f"no pod of the trial has the labels {wanted}, so none gets the collector"
        help = "set primaryPodLabels to labels of the pod that reports the metrics"
        yield warning("katib/no-primary-pod", obj.at(*TEMPLATE, "primaryPodLabels"), message, help)
    nowhere = not any(name in named for named in pods.values())
    for pod, named in pods.items() if name else ():
        if name in named and pod in primary:
            held = Job(pod.template, pod.at)
            yield from check_metrics_folder(obj, held, named[name])
            if collector_kind(obj) in WRAPPING:
                yield from _command(held, named[name], mapping(pod.template, *named[name]), collector_kind(obj))
        elif name not in named and (
            nowhere or pod in primary or state.config.cluster.katib.version >= _EVERY_POD_SINCE
        ):
            message = f"the trial's {pod.name or 'pod'} has no container {name}, so Katib's webhook refuses the pod"
            help = suggest(name, named, "rename the container")
            yield only_if(nowhere, error("katib/no-primary-container", at, message, help))


def _command(job: Job, path: KeyPath, container: Json, collector: str) -> Iterator[Problem]:
    words = [
        ((*path, key, n), str(word)) for key in ("command", "args") for n, word in enumerate(sequence(container, key))
    ]
    if not sequence(container, "command") and not _is_spelt_out(image := text(container, "image")):
        message = f"with no command, Katib looks up the entrypoint of {image}, and refuses so short a reference"
        help = "give a command, or write the image's registry, whole path and tag"
        yield error("katib/entrypoint-unknown", job.at(*path, "image"), message, help)
    if [word for _, word in words[:2]] in (["sh", "-c"], ["bash", "-c"]):
        if collector == "StdOut" and len(words) == 3 and re.search(r"\n\s*\Z", words[2][1]):
            message = "Katib's redirection lands on a line of its own after this script, so no metrics are collected"
            yield warning("katib/command-is-changed", job.at(*words[2][0]), message, "end it without a line break: |-")
        words = words[3:]
    for at, word in words:
        if not _is_one_word(word):
            message = f"Katib hands {shown(word)} to a shell unquoted, so it does not arrive as one argument"
            yield warning("katib/command-is-changed", job.at(*at), message, f"write {shown(shlex.quote(word))}")


def _is_one_word(word: str) -> bool:
    try:
        return len(shlex.split(word)) == 1
    except ValueError:
        return False


def _is_spelt_out(image: str) -> bool:
    """With its registry, its whole path, and a tag or a digest. One that cannot be read is for other rules."""
    reference = references.maybe(image)
    if reference is None:
        return True
    name = image.removeprefix("index.")
    return name.startswith((f"{reference.name}:", f"{reference.name}@"))
