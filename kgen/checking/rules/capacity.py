"""Replicas and rollouts against the room that there is, and GPUs that can fragment."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.checking.placement.load import Load, admissible, is_one_to_a_node, places, promises
from kgen.checking.placement.outlook import Outlook
from kgen.checking.placement.phrases import amount_of, figure
from kgen.checking.placement.pools import pools
from kgen.checking.placement.queues import Queues
from kgen.checking.placement.rollout import surge
from kgen.checking.registry import for_scene
from kgen.checking.scene import Scene
from kgen.findings import Place, Problem, error, note, warning
from kgen.pods import Pod
from kgen.words import counted, listing


@for_scene
def replicas_have_room(scene: Scene) -> Iterator[Problem]:
    load = scene.derived(Load)
    for seen, pods in load.pods.items():
        surges = {pod: surge(pod) for pod in pods}
        enough = max(1, *(pod.replicas[0] + extra for pod, extra in surges.items()))
        on_nodes, in_quota = places(seen, enough), admissible(seen, {})
        spare_nodes, spare_quota = load.spare_places(seen, enough), load.spare_quota(seen)
        for pod, extra in surges.items():
            least = pod.replicas[0]
            room = places(seen, enough, one_to_a_node=True) if is_one_to_a_node(pod) else on_nodes
            if room == 0:
                continue  # the platform has no nodes, which is reported for every kind of pod
            if room is not None and least > room:
                yield _too_many(pod, seen, room, apart=room != on_nodes)
            elif in_quota is not None and least > in_quota:
                yield _too_many_for_quota(pod, seen, in_quota)
            elif extra and (free := _least(room and room - least, spare_nodes)) is not None and free < extra:
                yield _no_rollout(pod, extra, free, _where(seen), "add a node")
            elif extra and (free := _least(in_quota and in_quota - least, spare_quota)) is not None and free < extra:
                yield _no_rollout(pod, extra, free, f"the queue {_queue(seen)}", "raise the quota")


@for_scene
def platforms_hold_their_services_together(scene: Scene) -> Iterator[Problem]:
    load = scene.derived(Load)
    for pool, resource in load.overfull.items():
        if load.tenants[pool] > 1 and (capacity := pool.capacity(resource)):
            message = (
                f"the services on {pool.key} need {amount_of(load.on_pool[pool][resource], resource)} "
                f"at their least replicas, but its nodes have {figure(capacity, resource)}"
            )
            help = "add nodes, or lower some minimum; `kgen fit` shows who holds what"
            yield warning("capacity/overcommitted", pool.at("nodes"), message, help)


@for_scene
def unknown_capacity_is_noted(scene: Scene) -> Iterator[Problem]:
    load, promised = scene.derived(Load), scene.derived(promises)
    for pool in scene.derived(pools).values():
        used = pool in load.on_pool or pool.flavor in promised
        if used and pool.is_described and (pool.most is None or (not pool.node and pool not in load.on_pool)):
            missing = listing(
                key for key, given in (("`nodes`", pool.most is not None), ("`node`", pool.node)) if not given
            )
            message = f"not checked: quota and replicas against the capacity of {pool.key}, which is not given"
            yield note("capacity/not-checked", pool.at(), message, f"add {missing}")


@for_scene
def gpus_cannot_fragment(scene: Scene) -> Iterator[Problem]:
    for pool, queue in scene.derived(Queues).fragmenting().items():
        message = (
            f"GPUs can fragment on {pool.key}: {queue.name} preempts by quota alone, so the GPUs that it frees "
            f"may be on different nodes, and a pod that needs 2 or more then stays Pending"
        )
        help = "set topology: node, so that Kueue frees room on one node; it cannot be taken back"
        if pool.platform.scheduler == "binpack":
            help += "; bin-packing only makes this rarer"
        why = (f"{queue.name} can preempt", queue.obj.at("spec", "preemption"))
        yield warning("capacity/gpus-can-fragment", pool.at("topology"), message, help, why)


def _too_many(pod: Pod, seen: Outlook, room: int, *, apart: bool) -> Problem:
    rule = ", one to a node by its anti-affinity" if apart else ""
    message = f"{pod.what} needs at least {pod.replicas[0]} replicas, but {_where(seen)} has room for {room}{rule}"
    help, count = (
        f"lower the minimum to {room} or fewer, or add nodes",
        ("the count of nodes is set", seen.taking[0].at("nodes")),
    )
    if seen.pinned:
        return error("capacity/too-many-replicas", _at_replicas(pod), message, help, count)
    return warning("capacity/too-many-replicas", _at_replicas(pod), message, help, count)


def _too_many_for_quota(pod: Pod, seen: Outlook, room: int) -> Problem:
    message = f"{pod.what} needs at least {pod.replicas[0]} replicas, but the queue {_queue(seen)} can admit {room}"
    notes = [("the quota is set", seen.route.queue.obj.at("spec", "resourceGroups"))] if seen.route.queue else []
    help = f"lower the minimum to {room} or fewer, or raise the quota"
    return error("quota/too-many-replicas", _at_replicas(pod), message, help, *notes)


def _no_rollout(pod: Pod, extra: int, free: int, where: str, more: str) -> Problem:
    message = (
        f"a rollout of {pod.what} would stall: {counted(extra, 'new pod')} must be ready before an old one stops, "
        f"and {where} has room for {f'{free} more' if free else 'no more'}"
    )
    help = f"{more}, lower the minimum replicas, or roll out in place: mode: standard, with a maxUnavailable above 0"
    return warning("capacity/no-room-for-rollout", _at_replicas(pod), message, help)


def _least(alone: int | None, beside_others: int | None) -> int | None:
    """Where the others overfill the place, that is the finding, and not each one's rollout."""
    if beside_others is not None and beside_others < 0:
        return None
    return min((count for count in (alone, beside_others) if count is not None), default=None)


def _where(seen: Outlook) -> str:
    return " with ".join(pool.key for pool in seen.taking) if len(seen.taking) < 3 else "the cluster"


def _queue(seen: Outlook) -> str:
    return seen.route.queue.name if seen.route.queue else ""


def _at_replicas(pod: Pod) -> Place:
    return pod.owner.at("spec", "replicas") if pod.role == "plain" and pod.owner else pod.at("spec", "minReplicas")
