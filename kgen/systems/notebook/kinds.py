"""A Notebook's pod."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Place
from kgen.core.kinds import Kind
from kgen.core.objects import Object, Part, dig, mapping
from kgen.core.state import DesiredState
from kgen.core.workloads import Workload, pod_set
from kgen.systems.notebook import GROUP

_TEMPLATE = ("spec", "template")


def server(notebook: Object, state: DesiredState) -> Iterator[Workload]:
    """One pod, with the template's spec and the Notebook's own labels and annotations. Kueue queues the pod itself."""

    def at(*path: str | int) -> Place:
        return notebook.at(*_TEMPLATE, *path) if path[:1] == ("spec",) else notebook.at(*path)

    made = Part(notebook.body | {"spec": dig(notebook.body, *_TEMPLATE, "spec")}, notebook, at)
    pod = pod_set(made, (), restart_policies=("Always",))
    pod.root = _TEMPLATE
    running = 0 if "kubeflow-resource-stopped" in mapping(notebook.body, "metadata", "annotations") else 1
    yield Workload(notebook, [pod], ("pod",), gangs=(running, running), lasting=True, pod_by_pod=True)


KINDS = {(GROUP, "Notebook"): Kind(server)}
