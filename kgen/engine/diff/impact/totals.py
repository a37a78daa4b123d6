"""GPUs, cpu and memory by queue and by platform, before and after."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kgen.core.objects import Object, mapping, text
from kgen.core.quantity import ZERO, Quantity
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod
from kgen.engine.diff.changes import Amounts, Total
from kgen.engine.diff.impact.rollout import gpus
from kgen.engine.diff.pairs import Pair
from kgen.model.config import Config
from kgen.systems.kserve.pods.components import GROUP
from kgen.systems.kueue import GROUP as KUEUE
from kgen.systems.kueue.impact import quota_of

Row = tuple[str, str, str]  # scope, name and measure
_NOTHING = Amounts(ZERO, ZERO, ZERO)
_QUEUE, _LOCAL_QUEUE, _SERVICE = (KUEUE, "ClusterQueue"), (KUEUE, "LocalQueue"), (GROUP, "InferenceService")
_QUOTA, _LEAST, _PEAK, _ROLLOUT = "quota", "services", "services at peak", "extra during rollout"


def totals(pairs: Sequence[Pair], config: Config) -> list[Total]:
    """The rows that change. What is unchanged is only counted if some row does."""
    relevant = [pair for pair in pairs if pair.kind in (_QUEUE, _LOCAL_QUEUE, _SERVICE)]
    before = [(p.identity.namespace, Object(p.before, {(): ()})) for p in relevant if p.action and p.before]
    after = [(p.identity.namespace, p.after) for p in relevant if p.action and p.after]
    same = [(p.identity.namespace, p.after) for p in relevant if not p.action and p.after]
    was, will_be = _Tally(before + same, config), _Tally(after + same, config)
    old, new = _sum(was.shares(before)), _sum(will_be.shares(after))
    rows = [row for row in old.keys() | new.keys() if old.get(row, _NOTHING) != new.get(row, _NOTHING)]
    kinds = {_QUEUE[1] if measure == _QUOTA else _SERVICE[1] for _, _, measure in rows}
    rest = _sum(will_be.shares([each for each in same if each[1].kind in kinds]))
    whole = {row: [_add(side.get(row, _NOTHING), rest.get(row, _NOTHING)) for side in (old, new)] for row in rows}
    whole |= {row: [_NOTHING, extra] for row, extra in _sum(will_be.rollouts(relevant)).items() if extra.gpu}
    return [
        Total(*row, *whole[row])
        for row in sorted(whole, key=lambda row: (row[:2], row[2] == _ROLLOUT, row[2]))
        if row[2] != _PEAK or whole[row] != whole.get((*row[:2], _LEAST))
    ]


class _Tally:
    """Says which rows an object adds to, given the LocalQueues among `objects`. Each comes with its namespace."""

    def __init__(self, objects: list[tuple[str, Object]], config: Config) -> None:
        self._config = config
        self._queues = {
            (home, obj.name): text(obj.body, "spec", "clusterQueue")
            for home, obj in objects
            if obj.kind == _LOCAL_QUEUE[1]
        }
        self._labels = {entry.name or key: entry.selector for key, entry in config.platforms.items()}

    def shares(self, objects: list[tuple[str, Object]]) -> Iterator[tuple[Row, Amounts]]:
        for home, obj in objects:
            for (flavor, resource), amount in quota_of(obj.body).items():
                for of in (("queue", obj.name), ("platform", flavor)):
                    yield (*of, _QUOTA), _amounts({resource: amount})
            for pod in DesiredState([obj], self._config).pods:
                least, most = pod.replicas
                for of in self._places(home, pod):
                    yield (*of, _LEAST), _amounts(pod.requests, least)
                    yield (*of, _PEAK), _amounts(pod.requests, most or max(least, 1))

    def rollouts(self, pairs: list[Pair]) -> Iterator[tuple[Row, Amounts]]:
        for pair in pairs:
            for pod, count in pair.extra_pods:
                for of in self._places(pair.identity.namespace, pod):
                    yield (*of, _ROLLOUT), _amounts(pod.requests, count)

    def _places(self, home: str, pod: Pod) -> Iterator[tuple[str, str]]:
        """Its platform is known by its selector, which is all that a live pod can tell."""
        selector = mapping(pod.spec, "nodeSelector").items()
        matching = (name for name, own in self._labels.items() if own and own.items() <= selector)
        yield "platform", max(matching, key=lambda name: len(self._labels[name]), default="(any)")
        if pod.queue:
            yield "queue", self._queues.get((home, pod.queue), pod.queue)


def _sum(shares: Iterator[tuple[Row, Amounts]]) -> dict[Row, Amounts]:
    rows: dict[Row, Amounts] = {}
    for row, amounts in shares:
        rows[row] = _add(rows.get(row, _NOTHING), amounts)
    return rows


def _amounts(requests: dict[str, Quantity], times: int = 1) -> Amounts:
    return Amounts(gpus(requests) * times, requests.get("cpu", ZERO) * times, requests.get("memory", ZERO) * times)


def _add(left: Amounts, right: Amounts) -> Amounts:
    return Amounts(left.gpu + right.gpu, left.cpu + right.cpu, left.memory + right.memory)
