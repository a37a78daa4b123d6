"""What a pod's annotations ask of a topology."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from kgen.core.objects import Json, text
from kgen.systems.kueue import GROUP

REQUIRED, PREFERRED = f"{GROUP}/podset-required-topology", f"{GROUP}/podset-preferred-topology"
UNCONSTRAINED, SET = f"{GROUP}/podset-unconstrained-topology", f"{GROUP}/podset-group-name"
SLICE, SLICE_SIZE = f"{GROUP}/podset-slice-required-topology", f"{GROUP}/podset-slice-size"
LAYERS = f"{SLICE}-constraints"
MARKS = frozenset((REQUIRED, PREFERRED, UNCONSTRAINED, SET, SLICE, SLICE_SIZE, LAYERS))
ANY_LEVEL = "*"


class Slice(NamedTuple):
    level: str
    size: int  # 0 where it is no count


def count_in(written: str) -> int:
    """Or 0, where it is none."""
    return int(written) if re.fullmatch(r"\+?[0-9]{1,18}", written) else 0


def slices(annotations: Json) -> list[Slice]:
    """The widest first. None for what cannot be read."""
    if SLICE in annotations:
        return [Slice(text(annotations, SLICE), count_in(text(annotations, SLICE_SIZE)))]
    try:
        layers = json.loads(text(annotations, LAYERS) or "[]")
        return [Slice(text(each, "topology"), each["size"] if type(each["size"]) is int else 0) for each in layers]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []


def levels(annotations: Json) -> tuple[str, ...]:
    """Those that it names, the widest first, or else ANY_LEVEL."""
    named = (text(annotations, REQUIRED) or text(annotations, PREFERRED), *(each.level for each in slices(annotations)))
    return tuple(filter(None, named)) or (() if annotations.keys() & MARKS <= {SET, SLICE_SIZE} else (ANY_LEVEL,))
