"""Kubernetes' taints and tolerations."""

import re
from typing import Annotated, Any, Literal

from kgen.model.base import Mistake, Section, Shorthand, optional, required
from kgen.model.types import Integer, LabelKey, LabelValue

Effect = Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]


class TaintFields(Section):
    """A taint of a node."""

    key: LabelKey = required("The taint's key.")
    value: LabelValue = optional("The taint's value.", "")
    effect: Effect = required("What it does to pods that do not tolerate it.")


def parse_taint(value: Any) -> Any:
    """kubectl's `KEY[=VALUE]:EFFECT` as a map. Raises ValueError."""
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"([^=:]+)(?:=([^=:]*))?:([^=:]+)", value)
    if not match:
        raise Mistake(f"{value!r} is not a taint", "write KEY=VALUE:EFFECT, such as nvidia.com/gpu=present:NoSchedule")
    return {"key": match[1], "value": match[2] or "", "effect": match[3]}


Taint = Annotated[TaintFields, Shorthand(parse_taint, {"type": "string"})]


class Toleration(Section):
    """Lets a pod onto nodes with a matching taint."""

    key: str | None = optional("The taint's key. With none, and Exists, every taint.")
    operator: Literal["Equal", "Exists"] | None = optional("Equal (the default) compares the value too.")
    value: str | None = optional("The taint's value.")
    effect: Effect | None = optional("The taint's effect. With none, every effect.")
    toleration_seconds: Integer | None = optional("How long the pod stays after a NoExecute taint appears.")
