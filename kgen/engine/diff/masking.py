"""What a diff keeps back: credentials on either side, and settings that only the cluster has.

A diff is posted on pull requests, whose readers may have no access to the cluster. No pattern knows every credential,
so a variable, an argument or an address from there is shown only where git has the same text.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from kgen.core.findings import KeyPath
from kgen.core.objects import Json
from kgen.credentials import HIDDEN
from kgen.credentials.masking import masked, masks_for, with_masks
from kgen.credentials.text import addresses, is_python
from kgen.credentials.values import credentials_in, scalars
from kgen.engine.diff.changes import Impact
from kgen.engine.diff.compare import CHANGED, Field
from kgen.engine.diff.pairs import Pair

_VARIABLES = re.compile(r"(?i).*(?:env|envs|envVars|httpHeaders)")
_WORDS = re.compile(r"(?i).*(?:args|arguments|command)")
_FOR_ENV_FROM = re.compile(r"[A-Z][A-Z0-9_]*")


def masked_fields(pair: Pair) -> list[Field]:
    """A field alone may lack the neighbour that names its value, and a File's pair has no later body."""
    if not pair.fields:
        return []
    sides = (_nested(field.keys, side) for field in pair.fields for side in (field.before, field.after))
    masks = masks_for(pair.before, pair.after and pair.after.body, *sides)
    fields = []
    for field in pair.fields:
        before, after = with_masks(field.before, masks), with_masks(field.after, masks)
        if pair.live:
            before = _as_git_has_it(before, field.keys, _pieces(after))
        fields.append(field._replace(before=before, after=_marked_changed(after) if before == after else after))
    return fields


def masked_impacts(pair: Pair) -> set[Impact]:
    if not pair.impacts:
        return set()
    after = pair.after.body if pair.after else {"identity": pair.identity}
    known = credentials_in(pair.before) | credentials_in(after)
    known |= only_in_cluster(pair.before or {}, after) if pair.live else set()
    return {impact._replace(text=masked(impact.text, known)) for impact in pair.impacts}


def only_in_cluster(stored: Json, rendered: Json) -> set[str]:
    """The stored object's variables, arguments and addresses that the rendered one lacks."""
    found: set[str] = set()
    for path, value in scalars(stored):
        found.update([value, *value.split("\n")] if _is_setting(path) else addresses(value))
    return found - _pieces(rendered)


def _nested(keys: KeyPath, value: Any) -> Any:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _pieces(value: Any) -> set[str]:
    """Its scalars, with their lines, their addresses and their options' names."""
    whole = {text for _, text in scalars(value)}
    lines = {line for text in whole for line in text.split("\n")}
    return whole | lines | {piece for line in lines for piece in (*addresses(line), line.partition("=")[0])}


def _is_setting(path: KeyPath) -> bool:
    """Whether it is a variable's value, in a list or in a map, or a word of a command."""
    holder, parent, key = map(str, ("", "", "", *path)[-3:])
    if _VARIABLES.fullmatch(holder) and key == "value":
        return True
    if path[:-1] == ("data",):
        return bool(_FOR_ENV_FROM.fullmatch(key))
    return bool(_VARIABLES.fullmatch(parent) or _WORDS.fullmatch(parent) or _WORDS.fullmatch(key))


def _as_git_has_it(value: Any, path: KeyPath, known: Collection[str]) -> Any:
    """A script goes line by line, so that what changed in it can still be seen."""
    if isinstance(value, dict):
        return {key: _as_git_has_it(item, (*path, key), known) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_git_has_it(item, (*path, index), known) for index, item in enumerate(value)]
    if value is None or str(value) in known:
        return value
    is_a_steps_code = path[0] == "steps" and is_python(str(value))  # it only travels as an argument
    if _is_setting(path) and not is_a_steps_code:
        return "\n".join(line if line in known or not line else _gap(line, known) for line in str(value).split("\n"))
    for address in sorted(addresses(value), key=len, reverse=True) if isinstance(value, str) else ():
        value = value if address in known else value.replace(address, HIDDEN)
    return value


def _gap(line: str, known: Collection[str]) -> str:
    option, sign, _ = line.partition("=")
    return f"{option}={HIDDEN}" if sign and option in known else HIDDEN


def _marked_changed(value: Any) -> Any:
    """For when all that differs is hidden."""
    return with_masks(value, {text: text.replace(HIDDEN, CHANGED) for _, text in scalars(value) if HIDDEN in text})
