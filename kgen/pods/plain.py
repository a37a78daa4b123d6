"""The pods of Kubernetes' own workloads."""

from __future__ import annotations

from kgen.findings import KeyPath, Place
from kgen.objects import Object, dig, mapping
from kgen.pods.pod import Pod

_TEMPLATE = ("spec", "template")
_REPLICAS = ("spec", "replicas")
# By group and kind: where the pod's template is, and where its count is.
WORKLOADS: dict[tuple[str, str], tuple[KeyPath, KeyPath | None]] = {
    ("", "Pod"): ((), None),
    ("apps", "Deployment"): (_TEMPLATE, _REPLICAS),
    ("apps", "StatefulSet"): (_TEMPLATE, _REPLICAS),
    ("apps", "ReplicaSet"): (_TEMPLATE, _REPLICAS),
    ("apps", "DaemonSet"): (_TEMPLATE, None),
    ("batch", "Job"): (_TEMPLATE, ("spec", "parallelism")),
    ("batch", "CronJob"): (("spec", "jobTemplate", *_TEMPLATE), ("spec", "jobTemplate", "spec", "parallelism")),
}


def plain_pod(obj: Object) -> Pod | None:
    """The object's pod, if it is a workload. Kueue's labels count on the workload as they do on its template."""
    if (obj.group, obj.kind) not in WORKLOADS:
        return None
    root, count_path = WORKLOADS[obj.group, obj.kind]
    template, holder = mapping(obj.body, *root), root[:-2]
    kueue = {
        k: v for k, v in mapping(obj.body, *holder, "metadata", "labels").items() if k.startswith("kueue.x-k8s.io/")
    }
    metadata = mapping(template, "metadata") | {"labels": mapping(template, "metadata", "labels") | kueue}
    count = dig(obj.body, *count_path) if count_path else None
    count = count if type(count) is int else 1

    def at(*path: str | int) -> Place:
        on_holder = path[:2] == ("metadata", "labels") and len(path) > 2 and path[2] in kueue
        return obj.at(*(holder if on_holder else root), *path)

    template = {"metadata": metadata, "spec": template.get("spec")}
    return Pod(
        f"the {obj.kind} {obj.name}".strip(), "plain", obj.namespace, template, at, owner=obj, replicas=(count, count)
    )
