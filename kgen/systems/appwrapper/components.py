"""An AppWrapper's components, and the pod sets that are declared or that AppWrapper infers for them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from kgen.core.findings import KeyPath
from kgen.core.objects import Object, Part, dig, entries, mapping, text
from kgen.core.workloads import count_at
from kgen.systems.appwrapper import GROUP

COMPONENTS = ("spec", "components")
_STEP = re.compile(r"\.([^.\[]+)|\[([0-9]{1,9})\]")
_RAY_CLUSTERS: dict[str, KeyPath] = {"RayCluster": ("spec",), "RayJob": ("spec", "rayClusterSpec")}


class PodSet(NamedTuple):
    path: str  # as AppWrapper spells it
    root: KeyPath | None  # in the component; None where the path leads to no pod template
    count: int  # type: ignore[assignment]
    at: KeyPath  # in the wrapper


class Component:
    def __init__(self, wrapper: Object, index: int) -> None:
        self.path = (*COMPONENTS, index)
        at = (*self.path, "template")
        self.obj = Part(mapping(wrapper.body, *at), wrapper, partial(wrapper.at, *at))
        self.is_wrapper = self.obj.group == GROUP
        self.declared = []
        for number, each in entries(wrapper.body, *self.path, "podSets"):
            path, here = text(each, "path"), (*self.path, "podSets", number)
            self.declared.append(PodSet(path, self._root(path), count_at(wrapper, (*here, "replicas")), here))
        self.inferred = [
            PodSet(spelled(root), self._root(spelled(root)), count, (*at, *root)) for root, count in _inferred(self.obj)
        ]
        self.pod_sets = self.declared or self.inferred

    def _root(self, path: str) -> KeyPath | None:
        if not path.startswith("template") or _STEP.sub("", rest := path.removeprefix("template")):
            return None
        root = tuple(key or int(index) for key, index in _STEP.findall(rest))
        return root if dig(self.obj.body, *root, "spec", "containers") is not None else None


def components(wrapper: Object) -> Iterator[Component]:
    return (Component(wrapper, index) for index, _ in entries(wrapper.body, *COMPONENTS))


def spelled(root: KeyPath) -> str:
    return "template" + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in root)


def _inferred(obj: Object) -> Iterator[tuple[KeyPath, int]]:
    """AppWrapper's own reading of the kinds that it knows, which sees no CRD's defaults and no numOfHosts."""

    def job(*root: str | int) -> int:
        parallelism = count_at(obj, (*root, "spec", "parallelism"))
        return min(parallelism, count_at(obj, (*root, "spec", "completions"), parallelism))

    def replicated(*root: str | int) -> Iterator[tuple[KeyPath, int]]:
        if dig(obj.body, *root, "template") is not None:
            yield (*root, "template"), count_at(obj, (*root, "replicas"))

    match obj.api_version, obj.kind:
        case "v1", "Pod":
            yield (), 1
        case "apps/v1", "Deployment" | "StatefulSet":
            yield from replicated("spec")
        case "batch/v1", "Job":
            yield ("spec", "template"), job()
        case "jobset.x-k8s.io/v1alpha2", "JobSet":
            for index, _ in entries(obj.body, "spec", "replicatedJobs"):
                for root, replicas in replicated("spec", "replicatedJobs", index):
                    yield (*root, "spec", "template"), replicas * job(*root)
        case "kubeflow.org/v1", "PyTorchJob":
            for role in ("Master", "Worker"):
                yield from replicated("spec", "pytorchReplicaSpecs", role)
        case "ray.io/v1", "RayCluster" | "RayJob":
            cluster = _RAY_CLUSTERS[obj.kind]
            yield (*cluster, "headGroupSpec", "template"), 1
            for index, _ in entries(obj.body, *cluster, "workerGroupSpecs"):
                yield from replicated(*cluster, "workerGroupSpecs", index)
