"""Every pod that some objects will create."""

from __future__ import annotations

from collections.abc import Sequence

from kgen.objects import Object
from kgen.pods.kserve import component_pods, is_service, runtimes_in
from kgen.pods.plain import plain_pod
from kgen.pods.pod import Pod


def pods_of(objects: Sequence[Object], default_mode: str) -> list[Pod]:
    """`default_mode` is KServe's, for services that do not say."""
    runtimes = runtimes_in(objects)
    pods: list[Pod] = []
    for obj in objects:
        if is_service(obj):
            pods += component_pods(obj, default_mode, runtimes)
        elif pod := plain_pod(obj):
            pods.append(pod)
    return pods
