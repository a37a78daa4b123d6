"""A rule is a function with one of these three decorators, which says what it is called with."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from kgen.core.findings import Problem
from kgen.core.state import DesiredState
from kgen.core.workloads import Pod

Rule = Callable[[Any, DesiredState], Iterable[Problem]]
StateRule = Callable[[DesiredState], Iterable[Problem]]
R = TypeVar("R", bound=Rule)


class PodRule(NamedTuple):
    rule: Rule
    of: type[Pod]
    having: tuple[str, ...]
    only: Callable[[Any], bool] | None


OBJECT_RULES: dict[tuple[str, str], list[Rule]] = {}
POD_RULES: list[PodRule] = []
STATE_RULES: list[StateRule] = []


def for_objects(group: str, *kinds: str) -> Callable[[R], R]:
    """Call `rule(obj, state)` with each object of these kinds that is not external."""

    def add(rule: R) -> R:
        for kind in kinds:
            OBJECT_RULES.setdefault((group, kind), []).append(rule)
        return rule

    return add


def for_pods(*having: str, of: type[Pod] = Pod, only: Callable[[Any], bool] | None = None) -> Callable[[R], R]:
    """Call `rule(pod, state)` with each pod of the class `of` that passes `only`.

    Most pods lack most fields, so a rule about some of them names those, and gets only the pods that have any.
    """

    def add(rule: R) -> R:
        POD_RULES.append(PodRule(rule, of, having, only))
        return rule

    return add


def for_state(rule: StateRule) -> StateRule:
    """Call `rule(state)` once."""
    STATE_RULES.append(rule)
    return rule
