"""How much room a new version of a service needs beside the old one."""

from __future__ import annotations

import re
from typing import Any

from kgen.objects import dig, mapping, text
from kgen.pods import Pod
from kgen.pods.kserve import ComponentPod


def surge(pod: Pod) -> int:
    """The new pods that must be ready before any old one stops, at its least replicas.

    Knative moves traffic only once the new revision has its whole minimum. A Deployment makes do with one pod, or with
    none when it may stop an old one first.
    """
    least = pod.replicas[0]
    if isinstance(pod, ComponentPod):
        if pod.mode == "knative":
            return max(least, 1)
        strategy = mapping(pod.fields, "deploymentStrategy")
    elif pod.owner and pod.owner.kind == "Deployment":
        strategy = mapping(pod.owner.body, "spec", "strategy")
    else:
        return 0
    if text(strategy, "type") == "Recreate" or least < 1 or dig(strategy, "rollingUpdate", "maxSurge") in (0, "0%"):
        return 0
    return 0 if _unavailable(dig(strategy, "rollingUpdate", "maxUnavailable"), least) else 1


def _unavailable(written: Any, replicas: int) -> int:
    """maxUnavailable as a count: a percentage is rounded down, and the default is 25%."""
    if isinstance(written, int):
        return written
    percent = re.fullmatch(r"([0-9]{1,3})%", str(written))
    return replicas * (int(percent[1]) if percent else 25) // 100
