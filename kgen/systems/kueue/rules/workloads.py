"""Kueue's labels and annotations on what it queues, which its webhooks look at."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from kgen.core import names
from kgen.core.findings import Problem, error
from kgen.core.objects import Json, Object, dig, mapping, text
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod
from kgen.engine.check.registry import for_objects, for_pods
from kgen.engine.check.wording import Fault, shown
from kgen.systems.kubernetes.rules.labels import is_key, is_placeholder, is_value
from kgen.systems.kueue.installation import Installation
from kgen.systems.kueue.rules import GROUP

_REQUIRED, _PREFERRED = f"{GROUP}/podset-required-topology", f"{GROUP}/podset-preferred-topology"
_UNCONSTRAINED, _SET = f"{GROUP}/podset-unconstrained-topology", f"{GROUP}/podset-group-name"
_SLICE, _SLICE_SIZE = f"{GROUP}/podset-slice-required-topology", f"{GROUP}/podset-slice-size"
_GROUP, _GROUP_SIZE = f"{GROUP}/pod-group-name", f"{GROUP}/pod-group-total-count"
_ON_PODS = frozenset((_REQUIRED, _PREFERRED, _UNCONSTRAINED, _SET, _SLICE, _SLICE_SIZE, _GROUP, _GROUP_SIZE))
_TIME = f"{GROUP}/max-exec-time-seconds"
_LEAST, _EQUAL = f"{GROUP}/job-min-parallelism", f"{GROUP}/job-completions-equal-parallelism"
_TRUE, _FALSE = ("true", "True", "TRUE", "t", "T", "1"), ("false", "False", "FALSE", "f", "F", "0")


@for_pods()
def pod_marks(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    faults = list(_labels(pod)) if names.QUEUE_LABEL in pod.labels else []
    if _GROUP in pod.labels or not _ON_PODS.isdisjoint(pod.annotations):
        written = _strings(pod.annotations)
        faults += _pod_group(pod, written)
        faults += _topology(pod, written, state) if state.derived(Installation).has_topology else ()
    for path, message, help in faults if faults and state.derived(Installation).handles(pod) else ():
        yield error("kueue/invalid-workload", pod.at("metadata", *path), message, help)


@for_objects("batch", "Job")
def job_marks(obj: Object, state: DesiredState) -> Iterator[Problem]:
    if "batch/job" in state.derived(Installation).frameworks:
        for path, message, help in _job(obj.body, _strings(mapping(obj.body, "metadata", "annotations"))):
            yield error("kueue/invalid-workload", obj.at("metadata", *path), message, help)


@lru_cache(maxsize=4096)
def is_queue_name(name: str) -> bool:
    return names.is_subdomain(name) or is_placeholder(name)


def _strings(marks: Json) -> dict[str, str]:
    """Other values have a finding of their own, and a placeholder may become any count or word."""
    return {key: "1" if is_placeholder(value) else value for key, value in marks.items() if isinstance(value, str)}


def _count(written: str) -> int:
    """Or 0, where it is none."""
    return int(written) if re.fullmatch(r"\+?[0-9]{1,18}", written) else 0


def _labels(pod: Pod) -> Iterator[Fault]:
    """What is not a label's value at all has a finding of its own."""
    name, limit = pod.labels[names.QUEUE_LABEL], pod.labels.get(_TIME)
    if isinstance(name, str) and is_value(name) and not is_queue_name(name):
        help = f"write one such as {names.as_dns_label(name)}" if name else "name one, or remove the label"
        yield ("labels", names.QUEUE_LABEL), f"{shown(name)} is not a valid name for a queue", help
    if isinstance(limit, str) and is_value(limit) and not _count(limit):
        yield ("labels", _TIME), f"the time limit is {shown(limit)}", "write whole seconds, from 1, with no unit"


def _pod_group(pod: Pod, written: dict[str, str]) -> Iterator[Fault]:
    """Only a pod that is queued on its own can be in a group. Kueue makes a StatefulSet's group itself."""
    if not pod.workload.pod_by_pod:
        return
    name, size = written.get(_GROUP) or text(pod.labels, _GROUP), written.get(_GROUP_SIZE)
    at_name = ("annotations" if written.get(_GROUP) else "labels", _GROUP)
    if name and size is None:
        yield at_name, f"the pod group {name} has no size", f"add the annotation {_GROUP_SIZE}"
    elif name and not is_queue_name(name):
        yield at_name, f"{shown(name)} is not a valid name for a group", f"write one such as {names.as_dns_label(name)}"
    elif size is not None and not name:
        yield ("annotations", _GROUP_SIZE), "this is a group's size, and the pod is in none", f"add the label {_GROUP}"
    elif size is not None and not _count(size):
        yield ("annotations", _GROUP_SIZE), f"the group's size is {shown(size)}", "write a whole number from 1"


def _topology(pod: Pod, written: dict[str, str], state: DesiredState) -> Iterator[Fault]:
    asked = [key for key in (_REQUIRED, _PREFERRED, _UNCONSTRAINED) if key in written]
    if len(asked) > 1:
        yield ("annotations", asked[0]), f"a pod cannot have both {asked[0]} and {asked[1]}", "remove one"
    for key in (_REQUIRED, _PREFERRED, _SLICE):
        if key in written and not is_key(written[key]):
            help = f"write a level's node label, such as {names.HOSTNAME_LABEL}"
            yield ("annotations", key), f"{shown(written[key])} is not a level of a topology", help
    yield from _switch(written, _UNCONSTRAINED)
    yield from _slices(pod, written)
    if _SET not in written:
        return
    if written[_SET].isascii() and written[_SET].isdigit() and written[_SET] == pod.annotations[_SET]:
        yield ("annotations", _SET), "a group of pod sets cannot have a number for a name", "add a letter"
    elif _SLICE in written or _SLICE_SIZE in written:
        yield ("annotations", _SET), "a pod set in a group cannot be sliced", "remove the group, or the slices"
    elif _REQUIRED not in written and _PREFERRED not in written and state.config.cluster.kueue.version >= (0, 15):
        yield ("annotations", _SET), "a group of pod sets needs a level", f"add {_REQUIRED} or {_PREFERRED}"


def _slices(pod: Pod, written: dict[str, str]) -> Iterator[Fault]:
    if (_SLICE in written) != (_SLICE_SIZE in written):
        has, lacks = (_SLICE, _SLICE_SIZE) if _SLICE in written else (_SLICE_SIZE, _SLICE)
        yield ("annotations", has), "a slice needs both a level and a size", f"add {lacks}"
    elif _SLICE in written:
        size, at = _count(written[_SLICE_SIZE]), ("annotations", _SLICE_SIZE)
        if not size:
            yield at, f"a slice's size is {shown(written[_SLICE_SIZE])}", "write a whole number from 1"
        elif not pod.workload.pod_by_pod and size > pod.count:
            yield at, f"a slice has {size} pods, and {pod.what} runs {pod.count} at once", "lower it, or run more"


def _switch(written: dict[str, str], key: str) -> Iterator[Fault]:
    if written.get(key, "true") not in (*_TRUE, *_FALSE):
        yield ("annotations", key), f"{key} is {shown(written[key])}", 'write "true" or "false"'


def _job(body: Json, written: dict[str, str]) -> Iterator[Fault]:
    if _LEAST in written and not 0 < _count(written[_LEAST]) < _pods_at_once(body):
        message = f"the Job's least parallelism is {shown(written[_LEAST])}"
        yield ("annotations", _LEAST), message, "write a whole number from 1, below the Job's own parallelism"
    yield from _switch(written, _EQUAL)
    if written.get(_EQUAL) in _TRUE:
        if text(body, "spec", "completionMode") != "Indexed":
            yield ("annotations", _EQUAL), "this annotation is for Indexed Jobs", "set completionMode: Indexed"
        elif _size(body, "parallelism", 1) != _size(body, "completions", 1):
            yield ("annotations", _EQUAL), "the Job's completions differ from its parallelism", "make them equal"


def _pods_at_once(job: Json) -> int:
    parallelism = _size(job, "parallelism", 1)
    return min(parallelism, _size(job, "completions", parallelism))


def _size(job: Json, field: str, default: int) -> int:
    written = dig(job, "spec", field)
    return written if type(written) is int else default
