"""An AppWrapper's pods: those of all its components, as one gang."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from kgen.core import names
from kgen.core.findings import Place
from kgen.core.kinds import Frozen, Kind
from kgen.core.objects import Json, Object, entries, mapping
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod, Workload, pod_set
from kgen.systems.appwrapper import GROUP
from kgen.systems.appwrapper.components import Component, components

_NOT_COPIED = ("resources", "runtimeClassName", "resourceClaims")


def wrapped(obj: Object, state: DesiredState) -> Iterator[Workload]:
    found, set_names = list(components(obj)), (f"{obj.name}-{number}" for number in count())
    pods: list[Pod] = []
    inner: list[Workload] = []
    for component in found:
        own = [] if component.is_wrapper else list(state.workloads_of(component.obj))
        inner += own
        for pod in _pods(component, own, set_names):
            pod.root = (*component.path, "template", *pod.root)
            _hand_down(obj, pod)
            pods.append(pod)
    workload = Workload(obj, pods, (f"{GROUP}/appwrapper",), lasting=any(each.lasting for each in inner))
    workload.rolls_out = False
    workload.parts = [each.obj for each in found if not each.is_wrapper]
    workload.unknown = next((each.unknown for each in inner if any(each.unknown)), workload.unknown)
    yield workload


def _pods(component: Component, own: list[Workload], set_names: Iterator[str]) -> Iterator[Pod]:
    """What runs is up to the component's own controller. What is charged is up to the wrapper's pod sets."""
    running = [pod for workload in own for pod in workload.pods]
    for pod in running:
        gangs = pod.workload.gangs[0]
        pod.count, pod.fewest, pod.charged_count = pod.count * gangs, pod.count * gangs, 0
    for each in component.pod_sets:
        if each.root is None:
            continue
        known = (pod for pod in running if pod.root == each.root)
        pod = next(known, None) or pod_set(component.obj, each.root, count=each.count, counted=each.root)
        running = [other for other in running if other is not pod]
        pod.name, pod.charged_count = next(set_names), each.count
        pod.charged_spec = _copied(mapping(component.obj.body, *each.root, "spec"))
        yield pod
    yield from running


def _copied(spec: Json) -> Json:
    """AppWrapper gives Kueue a partial copy, in which a sidecar is a plain init container."""
    starting = [each | {"restartPolicy": None} for _, each in entries(spec, "initContainers")]
    return {key: value for key, value in spec.items() if key not in _NOT_COPIED} | {"initContainers": starting}


def _hand_down(wrapper: Object, pod: Pod) -> None:
    """The wrapper is what is queued, so its labels count and the component's do not."""
    handed = {
        key: value
        for key, value in mapping(wrapper.body, "metadata", "labels").items()
        if key.startswith(names.QUEUE_MARKS)
    }
    own = pod.at

    def at(*path: str | int) -> Place:
        is_handed = path[:2] == ("metadata", "labels") and len(path) > 2 and path[2] in handed
        return wrapper.at(*path) if is_handed else own(*path)

    pod.labels, pod.at = pod.labels | handed, at
    pod.inherits_queue |= names.QUEUE_LABEL in handed
    pod.template = pod.template | {"metadata": mapping(pod.template, "metadata") | {"labels": pod.labels}}


KINDS = {
    (GROUP, "AppWrapper"): Kind(
        wrapped,
        frozen=(
            Frozen(
                ("spec.components", "spec.managedBy"),
                but=("spec.components[*].annotations", "spec.components[*].podSetInfos"),
            ),
        ),
    )
}
