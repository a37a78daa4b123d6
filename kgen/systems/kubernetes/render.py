"""The kube-scheduler profile for platforms with `scheduler: binpack`."""

from __future__ import annotations

from kgen.core import names
from kgen.core.objects import File, Json
from kgen.engine.render.context import Context, Stage

_HEAVY = 10  # enough to outweigh the plugins that spread replicas, and for a GPU to outweigh cpu and memory
_OWN = """\
For a cluster whose kube-scheduler you configure: add the second profile to its --config file.
Until a scheduler has that profile, the pods that name it stay Pending."""
_SECOND = """\
For a managed control plane: run a second kube-scheduler with this file as its --config.
Until it runs, the pods that name it stay Pending."""


def render_scheduler(ctx: Context) -> None:
    packed = [platform for platform in ctx.config.platforms.values() if platform.scheduler == "binpack"]
    if not packed:
        return
    devices = {name for platform in packed for name in platform.allocatable if names.is_extended_resource(name)}
    profile = _profile(sorted(devices | {platform.gpu_resource for platform in packed if not platform.node}))
    head = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
    own = head | {"profiles": [{"schedulerName": "default-scheduler"}, profile]}
    second = head | {"leaderElection": {"resourceName": names.PACKING_SCHEDULER}, "profiles": [profile]}
    ctx.files.append(File("patches/scheduler/kube-scheduler.yaml", (own,), _OWN))
    ctx.files.append(File("patches/scheduler/second-scheduler.yaml", (second,), _SECOND))


def _profile(devices: list[str]) -> Json:
    weights = dict.fromkeys(devices, _HEAVY) | {"cpu": 1, "memory": 1}
    strategy = {"type": "MostAllocated", "resources": [{"name": name, "weight": n} for name, n in weights.items()]}
    return {
        "schedulerName": names.PACKING_SCHEDULER,
        "plugins": {"score": {"enabled": [{"name": "NodeResourcesFit", "weight": _HEAVY}]}},
        "pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": strategy}}],
    }


STAGES = {Stage.SERVICES: render_scheduler}
