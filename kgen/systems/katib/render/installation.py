"""What a katib-config offers, and which of its images an environment uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgen.core.findings import KeyPath
from kgen.core.objects import Json, Object, dig, entries, text
from kgen.systems.katib.trials import COLLECTOR, collector_kind, is_experiment

SUGGESTIONS, STOPPINGS, COLLECTORS = "suggestions", "earlyStoppings", "metricsCollectors"
NAME_KEYS = {SUGGESTIONS: "algorithmName", STOPPINGS: "algorithmName", COLLECTORS: "kind"}
INJECTED = ("StdOut", "File", "TensorFlowEvent", "PrometheusMetric")  # collectors whose image katib-config gives
# What Katib's own manifests configure.
STOCK = {
    SUGGESTIONS: (
        *("random", "tpe", "grid", "multivariate-tpe", "cmaes", "sobol", "bayesianoptimization"),
        *("hyperband", "enas", "darts", "pbt"),
    ),
    STOPPINGS: ("medianstop",),
    COLLECTORS: INJECTED[:3],
}


class Part(NamedTuple):
    """An algorithm, a way of stopping early, or a collector."""

    section: str  # of katib-config's `runtime`
    name: str


class Installation(NamedTuple):
    """A KatibConfig, with `cluster.katib.images` laid over it."""

    configuration: Json
    origins: dict[Part, KeyPath]  # of those that `cluster.katib.images` sets

    def offered(self, section: str) -> dict[str, Json]:
        """Entries by name. The last of a name wins, as in Katib."""
        return {text(each, NAME_KEYS[section]): each for _, each in entries(self.configuration, "runtime", section)}

    def image(self, part: Part) -> str:
        return text(self.offered(part.section), part.name, "image").strip()

    def origin(self, part: Part) -> KeyPath:
        return self.origins.get(part, ("cluster", "katib", "config"))

    def images(self, objects: Iterable[Object]) -> list[tuple[str, KeyPath]]:
        """The images that `cluster.katib.images` sets or these Experiments use, each with its place in kgen.yaml."""
        parts = dict.fromkeys([*self.origins, *parts_used(objects)])
        return [(image, self.origin(part)) for part in parts if (image := self.image(part))]


def parts_of(experiment: Object) -> Iterator[tuple[Part, KeyPath]]:
    """What an Experiment needs of katib-config, with the field that names each."""
    for section, field in ((SUGGESTIONS, "algorithm"), (STOPPINGS, "earlyStopping")):
        if dig(experiment.body, "spec", field) is not None:
            path = ("spec", field, "algorithmName")
            yield Part(section, text(experiment.body, *path)), path
    if (kind := collector_kind(experiment)) in INJECTED:
        yield Part(COLLECTORS, kind), (*COLLECTOR, "kind")


def parts_used(objects: Iterable[Object]) -> list[Part]:
    return list(dict.fromkeys(part for obj in objects if is_experiment(obj) for part, _ in parts_of(obj)))
