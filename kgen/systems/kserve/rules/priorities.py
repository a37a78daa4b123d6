"""KServe's webhook keeps the choice among runtimes unambiguous."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Place, Problem, error
from kgen.core.objects import Object, entries
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_state
from kgen.engine.check.wording import only_if
from kgen.systems.kserve.pods.runtimes import Runtime
from kgen.systems.kserve.pods.services import runtimes_of


@for_state
def priorities(state: DesiredState) -> Iterator[Problem]:
    """It compares a runtime only with those of its own kind and namespace."""
    for group in state.derived(runtimes_of).groups():
        holders: dict[tuple[object, ...], Runtime] = {}
        for runtime in sorted(group, key=lambda each: each.obj is not None and not each.obj.external):
            if runtime.spec.get("disabled"):
                continue
            rivals = [(index, holders.setdefault(claim, runtime)) for index, claim in _claims(runtime)]
            if runtime.obj and not runtime.obj.external:
                yield from _mixed(runtime, runtime.obj, len(group) > 1)
                if clashes := [(index, rival) for index, rival in rivals if rival is not runtime]:
                    yield _shared(runtime, runtime.obj, *max(clashes, key=lambda clash: clash[1].obj is not None))


def _claims(runtime: Runtime) -> Iterator[tuple[int, tuple[object, ...]]]:
    """What no two runtimes may share, by the index of the format. One that lists no protocol claims nothing."""
    for index, each in enumerate(runtime.formats):
        for protocol in runtime.protocols if each.automatic and each.priority else ():
            yield (
                index,
                (bool(runtime.spec.get("multiModel")), protocol, each.name.lower(), each.version, each.priority),
            )


def _at(obj: Object, index: int) -> Place:
    position, _ = list(entries(obj.body, "spec", "supportedModelFormats"))[index]
    return obj.at("spec", "supportedModelFormats", position, "priority")


def _shared(runtime: Runtime, obj: Object, index: int, rival: Runtime) -> Problem:
    """A cluster may have been installed without the shipped one."""
    served, whose = runtime.formats[index], "" if rival.obj else "the shipped "
    message = (
        f"KServe refuses {runtime.name}, as {whose}{rival.name} also has priority {served.priority} for {served.name}"
    )
    problem = error("kserve/runtime-priority", _at(obj, index), message, "give it another, or turn autoSelect off")
    return only_if(rival.obj is not None, problem)


def _mixed(runtime: Runtime, obj: Object, has_company: bool) -> Iterator[Problem]:
    """The webhook looks at this only once some runtime exists, so the first of a namespace fails at its next update."""
    first: dict[str, int] = {}
    for index, each in enumerate(runtime.formats):
        if each.automatic and (other := first.setdefault(each.name, each.priority)) and each.priority not in (0, other):
            message = f"KServe refuses a runtime with both the priorities {other} and {each.priority} for {each.name}"
            problem = error("kserve/runtime-priority", _at(obj, index), message, "give all its versions the same")
            yield only_if(has_company, problem)
            return
