"""The algorithm's pod and the collector run Katib's own images, which must suit the nodes that they land on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kgen.core import names, references
from kgen.core.findings import At, Place, Problem, error, note, warning
from kgen.core.objects import Object, mapping, text
from kgen.core.quantity import ZERO, Quantity
from kgen.core.state import DesiredState
from kgen.core.words import listing
from kgen.core.workloads import Amounts, Pod, Workload
from kgen.engine.check.images import known_architectures
from kgen.engine.check.wording import only_if
from kgen.engine.placement import destinations
from kgen.engine.placement.pools import Pool
from kgen.engine.placement.verdicts import Planner, verdict
from kgen.systems.katib.render.installation import COLLECTORS, STOCK, Part, parts_of
from kgen.systems.katib.rules.algorithms import NOUNS
from kgen.systems.katib.rules.installed import SET_CONFIG, installation, namespaces
from kgen.systems.katib.trials import COLLECTOR, collector_kind, trial_pods

UPSTREAM_ARCHITECTURES = ("amd64", "arm64")
_UPSTREAM = ("ghcr.io/kubeflow/katib/", "docker.io/kubeflowkatib/")
_NAMESPACE_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"  # read by the PodNodeSelector admission plugin
_COLLECTOR_REQUESTS = {"cpu": "50m", "memory": "10Mi", names.DISK: "500Mi"}


def check(obj: Object, state: DesiredState) -> Iterator[Problem]:
    """The algorithm's pod has no selector, affinity or toleration, and Katib has no setting for any."""
    pools = _algorithm_pools(obj, state)
    if not pools:
        message = "no platform takes the algorithm's pod, to which Katib can give no toleration or selector"
        help = "add a platform without taints, if the cluster has such nodes"
        yield warning("katib/algorithm-has-no-node", obj.at("spec", "algorithm"), message, help)
    for part, path in parts_of(obj):
        if part.section != COLLECTORS:
            yield from _suits(part, pools, _architectures(pools), obj.at(*path), state, certain=False)


def check_collector(experiment: Object, pod: Pod, state: DesiredState) -> Iterator[Problem]:
    """The collector is a container of the trial's pod."""
    seen, at = verdict(pod, state), experiment.at(*COLLECTOR, "kind")
    selected = seen.constraints.values_of(names.ARCH_LABEL, {})
    architectures = _architectures(seen.likely) or sorted(selected or ())
    part = Part(COLLECTORS, collector_kind(experiment))
    certain = seen.pinned or (selected is not None and len(selected) == 1)
    yield from _suits(part, seen.likely, architectures, at, state, certain=certain)
    if part.name in STOCK[COLLECTORS] and seen.likely:
        yield from _has_room(pod, _requests(part, state), seen.likely)


def needs(state: DesiredState) -> Iterator[tuple[str, Sequence[str]]]:
    """Each image of katib-config that an Experiment uses, with the architectures that it can land on."""
    installed = state.derived(installation)
    for experiment, pod in trial_pods(state):
        if installed:
            for part, _ in parts_of(experiment):
                if (image := installed.image(part)) and part.section == COLLECTORS:
                    yield image, destinations(pod, state).architectures
                elif image:
                    yield image, _architectures(_algorithm_pools(experiment, state))


def _algorithm_pools(obj: Object, state: DesiredState) -> Sequence[Pool]:
    pod = Pod("the algorithm's pod", obj.namespace, {"spec": _namespace_choice(obj, state)}, obj.at)
    Workload(obj, [pod], ("pod",), pod_by_pod=True)
    return state.derived(Planner).verdict(pod).likely


def _namespace_choice(obj: Object, state: DesiredState) -> dict[str, dict[str, str]]:
    namespace = state.derived(namespaces).get(obj.namespace)
    written = text(namespace.body, "metadata", "annotations", _NAMESPACE_SELECTOR) if namespace else ""
    pairs = (pair.partition("=") for pair in written.split(","))
    return {"nodeSelector": {key.strip(): value.strip() for key, equals, value in pairs if equals}}


def _architectures(pools: Sequence[Pool]) -> list[str]:
    return sorted({arch for pool in pools if (arch := pool.labels.get(names.ARCH_LABEL))})


def _suits(
    part: Part, pools: Sequence[Pool], needed: Sequence[str], at: Place, state: DesiredState, *, certain: bool
) -> Iterator[Problem]:
    installed = state.derived(installation)
    image = installed.image(part) if installed else ""
    if not needed or not (image if installed else part.name in STOCK[part.section]):
        return
    built = built_for(image, state) if image else UPSTREAM_ARCHITECTURES
    origin: At = installed.origin(part) if installed and state.rendered and state.rendered.kept.get("katib") else at
    if built is None:
        help = "run `kgen lock`, or give it its `arch` under `images`"
        yield note("katib/not-checked", origin, f"not checked: the architectures of {image}", help)
    elif missing := [arch for arch in needed if arch not in built]:
        wrong = [pool.key for pool in pools if pool.labels.get(names.ARCH_LABEL) in missing]
        nodes = f"{listing(wrong, 'or')}, which is {listing(missing, 'or')}" if wrong else listing(missing, "or")
        message = (
            f"the {NOUNS[part.section]} {part.name} {'runs' if certain else 'may run'} on {nodes}, "
            f"but {image or 'the image that Katib comes with'} is built for {listing(built) or 'no architecture'}"
        )
        help = f"build it for {listing(missing)}, and name it as cluster.katib.images.{part.name}"
        help += "" if part.section == COLLECTORS else "; or taint those nodes, as Katib cannot place its pod"
        help += "" if installed else f". If that is done, {SET_CONFIG}"
        notes = [("its image is set", origin)] if origin != at else []
        yield only_if(certain and bool(image), error("katib/image-lacks-architecture", at, message, help, *notes))


def built_for(image: str, state: DesiredState) -> tuple[str, ...] | None:
    if known := known_architectures(image, state):
        return known.architectures
    reference = references.maybe(image)
    return UPSTREAM_ARCHITECTURES if reference and reference.name.startswith(_UPSTREAM) else None


def _requests(part: Part, state: DesiredState) -> Amounts:
    """In katib-config, 0 stands for the default and a negative amount for none."""
    installed = state.derived(installation)
    given = mapping(installed.offered(COLLECTORS), part.name, "resources", "requests") if installed else {}
    amounts = {key: Quantity.maybe(given.get(key)) or Quantity.parse(n) for key, n in _COLLECTOR_REQUESTS.items()}
    return {key: amount for key, amount in amounts.items() if amount > ZERO}


def _has_room(pod: Pod, extra: Amounts, pools: Sequence[Pool]) -> Iterator[Problem]:
    total = {name: pod.requests.get(name, ZERO) + amount for name, amount in extra.items()}
    short = [
        next((name for name, amount in total.items() if (room := pool.room(name)) is not None and amount > room), None)
        for pool in pools
    ]
    if all(short) and (name := short[0]):
        message = (
            f"with the {extra[name]} of Katib's collector, {pod.what} needs {total[name]} of {name}, "
            f"but a {pools[0].key} node has {pools[0].room(name)}"
        )
        yield warning("katib/no-room-for-collector", pod.at_request(name), message, f"ask for {extra[name]} less")
