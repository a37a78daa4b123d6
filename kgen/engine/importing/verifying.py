"""The closing comparison: what the written environment renders, against the input."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from kgen.core.findings import KeyPath, Problem, dotted, error
from kgen.core.objects import Object, dig
from kgen.engine.importing.cleaning import cleaned, where
from kgen.engine.importing.draft import Draft
from kgen.engine.importing.patches import differences

_SHOWN = 5
_HELP = "correct the entry or its patch by hand, or list the object under `manifests`"


def compare(draft: Draft, rendered: Sequence[Object]) -> Iterator[Problem]:
    """kgen's marks may be new, and so may what a section under `cluster` or a script gives."""
    found = {obj.identity: obj for obj in rendered}
    for obj in draft.objects:
        if (result := found.pop(obj.identity, None)) is None:
            yield error("import/not-exact", where(obj), f"{obj.identity} is not rendered", _HELP)
            continue
        body = cleaned(result).body
        paths = (path for path in differences(obj.body, body) if not _is_new_flag(obj, result, path))
        for path in islice(paths, _SHOWN):
            before, after = (_show(dig(each, *path)) for each in (obj.body, body))
            message = f"{dotted(path)} of {obj.identity} is {before} in the input, and is rendered as {after}"
            yield error("import/not-exact", where(obj, *path), message, _HELP)
    for obj in found.values():
        if obj.source or obj.origins[()][0] not in ("cluster", *draft.scripted):
            yield error("import/not-exact", obj.at(), f"{obj.identity} is rendered, and is not in the input", _HELP)


def _is_new_flag(obj: Object, result: Object, path: KeyPath) -> bool:
    return result.shared and path[-2:-1] in (("data",), ("features",)) and dig(obj.body, *path) is None


def _show(value: object) -> str:
    shown = "absent" if value is None else repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."
