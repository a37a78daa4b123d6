"""Every pod that some objects will create."""

from __future__ import annotations

from collections.abc import Sequence

from kgen.objects import Object
from kgen.pods.katib import config_maps_in, is_experiment, trial_pods
from kgen.pods.kserve import component_pods, is_service
from kgen.pods.plain import plain_pod
from kgen.pods.pod import Pod
from kgen.pods.runtimes import Runtimes
from kgen.versions import SYSTEMS, Version


def pods_of(objects: Sequence[Object], default_mode: str, version: Version = SYSTEMS["kserve"].newest) -> list[Pod]:
    """`default_mode` is KServe's, for services that do not say. Its `version` gives the shipped runtimes."""
    runtimes = Runtimes(objects, version)
    config_maps = config_maps_in(objects)
    pods: list[Pod] = []
    for obj in objects:
        if is_service(obj):
            pods += component_pods(obj, default_mode, runtimes)
        elif is_experiment(obj):
            pods += trial_pods(obj, config_maps)
        elif pod := plain_pod(obj):
            pods.append(pod)
    return pods
