"""The pods of a gang must have room together, and pods that cannot be worked out are never passed over."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem, error, note, warning
from kgen.core.names import HOSTNAME_LABEL
from kgen.core.state import DesiredState
from kgen.core.words import listing
from kgen.engine.check.registry import for_state
from kgen.engine.check.wording import only_if
from kgen.engine.placement.gangs import Crowd, Excess, Stuck, is_counted_by_node, stuck_gangs
from kgen.engine.placement.phrases import amount_of, figure, noun
from kgen.engine.placement.verdicts import Planner


@for_state
def gangs_have_room(state: DesiredState) -> Iterator[Problem]:
    for stuck in dict.fromkeys(state.derived(stuck_gangs).values()):
        obj, admission = stuck.pod.workload.obj, state.derived(Planner).verdict(stuck.pod).admission
        joins = admission and admission.ask.joins
        whole = f"the pod group {joins}" if joins else f"the {obj.kind} {obj.name}".strip()
        yield _crowded(stuck, stuck.lack) if isinstance(stuck.lack, Crowd) else _too_much(stuck, stuck.lack, whole)


@for_state
def unknown_domains_are_noted(state: DesiredState) -> Iterator[Problem]:
    """A platform says how many nodes it has, and not how many of them share a rack."""
    noted = set()
    for seen, (pod, *_) in state.derived(Planner).alike.items():
        ask = seen.admission and seen.admission.ask
        for level in ask.bounded if ask and ask.pods > 1 and seen.taking and is_counted_by_node(seen) else ():
            if level != HOSTNAME_LABEL and level not in noted and any(level not in each.labels for each in seen.taking):
                noted.add(level)
                message = f"not checked: whether one {level} has room for the pods that must share it"
                help = "only the platform as a whole was counted; a platform for each domain has the level in `labels`"
                yield note("capacity/not-checked", pod.at("metadata", "annotations"), message, help)


@for_state
def unknown_workloads_are_noted(state: DesiredState) -> Iterator[Problem]:
    for workload in state.unknown:
        obj, (why, help) = workload.obj, workload.unknown
        which = "some pods" if workload.pods else "the pods"
        message = f"not checked: {which} of {f'the {obj.kind} {obj.name}'.strip()}, as {why}"
        yield note("workload/not-checked", obj.at("kind"), message, help)


def _crowded(stuck: Stuck, crowd: Crowd) -> Problem:
    pod, (keys, count, room, together) = stuck.pod, crowd
    where, at = " with ".join(keys) if len(keys) < 3 else "the cluster", pod.count_at or pod.at()
    if not stuck.never_admitted:
        message = f"{pod.what} runs {count} pods at once, but {where} takes {room}"
        help = f"run {room} or fewer at once, ask for less, or add nodes: those that start may wait for the rest"
        return warning("capacity/gang-never-whole", at, message, help)
    message = f"{pod.what} is admitted only with room for {count} pods at once, but "
    help = f"run {room} or fewer at once, ask for less, or "
    if count > pod.charged:
        message += f"no node of {where} takes its whole group"
        help = "ask for less, or require a wider level than the host"
    elif together == count:
        message, help = f"{message}one node of {where} takes {room}", f"{help}require a wider level than the host"
    elif together > 1:
        message, help = (
            f"{message}in slices of {together} {where} takes {room}",
            "use smaller slices, or add nodes",
        )
    else:
        message, help = f"{message}{where} takes {room}", f"{help}add nodes"
    return error("capacity/too-many-replicas", at, message, help)


def _too_much(stuck: Stuck, lack: Excess, whole: str) -> Problem:
    pod, queue, workload = stuck.pod, stuck.queue, stuck.pod.workload
    where, at = listing(lack.where), pod.count_at or pod.at()
    if stuck.gangs != 1:
        whole = f"{whole}, with {stuck.gangs} replicas," if stuck.gangs else f"a rollout of {whole} would stall: it"
    needs = f"{whole} needs {amount_of(lack.needed, lack.resource)} for its pods together"
    most = figure(lack.most, lack.resource)
    if queue and not lack.resource:
        message = f"{whole} needs one flavor for each set of pods, and no choice among {where} fits in {queue.name}"
    elif queue:
        message = f"{needs}, but the queue {queue.name} can get at most {most} for them on {where}"
    elif lack.nodes:
        message = f"{whole} needs {lack.nodes[0]} nodes, as a pod's {noun(lack.resource)} must be on one node, "
        message += f"but {where} has {lack.nodes[1]}"
    else:
        message = f"{needs}, but the nodes of {where} have {most} for them"
    more = "raise the queue's quota" if queue else "add nodes"
    help = f"run fewer pods, ask for less, or {more}"
    notes = [("the quota is set", queue.obj.at("spec", "resourceGroups"))] if queue else []
    if not stuck.gangs:
        help = f"{more}, or roll out in place: {workload.in_place}"
        return warning("capacity/no-room-for-rollout", at, message, help)
    if queue:
        code = "quota/never-admitted" if stuck.never_admitted else "quota/too-many-replicas"
        return error(code, at, message, help, *notes)
    if workload.lasting or stuck.never_admitted:
        return only_if(stuck.certain, error("capacity/too-many-replicas", at, message, help))
    return warning("capacity/gang-never-whole", at, message, help)
