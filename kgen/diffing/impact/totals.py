"""GPUs, cpu and memory by queue and by platform, before and after."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kgen import names
from kgen.diffing.changes import Amounts, Total
from kgen.diffing.impact.queues import quota_of
from kgen.diffing.impact.rollout import gpus
from kgen.diffing.pairs import Pair
from kgen.diffing.spellings import KUEUE
from kgen.model.config import Config
from kgen.objects import Object, mapping, text
from kgen.pods.collect import pods_of
from kgen.pods.kserve import GROUP
from kgen.pods.pod import Pod
from kgen.quantity import ZERO, Quantity

Row = tuple[str, str, str]  # scope, name and measure
_NOTHING = Amounts(ZERO, ZERO, ZERO)
_QUEUE, _LOCAL_QUEUE, _SERVICE = (KUEUE, "ClusterQueue"), (KUEUE, "LocalQueue"), (GROUP, "InferenceService")
_LEAST, _PEAK = "services", "services at peak"


def totals(pairs: Sequence[Pair], config: Config | None) -> list[Total]:
    """The rows that change. What is unchanged is only counted if some row does."""
    relevant = [pair for pair in pairs if pair.kind in (_QUEUE, _LOCAL_QUEUE, _SERVICE)]
    before = [(p.identity.namespace, Object(p.before, {(): ()})) for p in relevant if p.action and p.before]
    after = [(p.identity.namespace, p.after) for p in relevant if p.action and p.after]
    same = [(p.identity.namespace, p.after) for p in relevant if not p.action and p.after]
    queues = [each for each in same if each[1].kind == "LocalQueue"]
    old, new = _sum(before + queues, config), _sum(after + queues, config)
    rows = sorted(row for row in old.keys() | new.keys() if old.get(row, _NOTHING) != new.get(row, _NOTHING))
    measures = {measure for _, _, measure in rows}
    rest = (
        _sum([each for each in same if each[1].kind != "InferenceService" or measures - {"quota"}], config)
        if rows
        else {}
    )
    whole = {row: [_add(side.get(row, _NOTHING), rest.get(row, _NOTHING)) for side in (old, new)] for row in rows}
    return [
        Total(*row, *sides) for row, sides in whole.items() if row[2] != _PEAK or sides != whole.get((*row[:2], _LEAST))
    ]


def _sum(objects: list[tuple[str, Object]], config: Config | None) -> dict[Row, Amounts]:
    queues = {
        (home, obj.name): text(obj.body, "spec", "clusterQueue") for home, obj in objects if obj.kind == "LocalQueue"
    }
    platforms = {entry.name or key: entry for key, entry in config.platforms.items()} if config else {}
    labels = {
        name: dict(entry.labels) | ({names.ARCH_LABEL: entry.arch} if entry.arch else {})
        for name, entry in platforms.items()
    }
    rows: dict[Row, Amounts] = {}

    def shares(home: str, obj: Object) -> Iterator[tuple[Row, Amounts]]:
        for (flavor, resource), amount in quota_of(obj.body).items():
            yield from (
                ((*of, "quota"), _amounts({resource: amount})) for of in (("queue", obj.name), ("platform", flavor))
            )
        for pod in pods_of([obj], config.cluster.kserve.mode if config else "knative"):
            least, most = pod.replicas
            queue = [("queue", queues.get((home, pod.queue), pod.queue))] if pod.queue else []
            for of in (("platform", _platform(pod, labels)), *queue):
                yield (*of, _LEAST), _amounts(pod.requests, least)
                yield (*of, _PEAK), _amounts(pod.requests, most or max(least, 1))

    for row, amounts in (share for home, obj in objects for share in shares(home, obj)):
        rows[row] = _add(rows.get(row, _NOTHING), amounts)
    return rows


def _platform(pod: Pod, labels: dict[str, dict[str, str]]) -> str:
    """By its selector, which is all that a live pod can tell."""
    selector = mapping(pod.spec, "nodeSelector").items()
    matching = (name for name, own in labels.items() if own and own.items() <= selector)
    return max(matching, key=lambda name: len(labels[name]), default="(any)")


def _amounts(requests: dict[str, Quantity], times: int = 1) -> Amounts:
    return Amounts(gpus(requests) * times, requests.get("cpu", ZERO) * times, requests.get("memory", ZERO) * times)


def _add(left: Amounts, right: Amounts) -> Amounts:
    return Amounts(left.gpu + right.gpu, left.cpu + right.cpu, left.memory + right.memory)
