"""Fields that an API server or a webhook will not let change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from kgen.core.kinds import Frozen
from kgen.core.words import listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.compare import Field
from kgen.engine.diff.pairs import Pair, delete_command


def explain_frozen(pair: Pair, rules: Iterable[Frozen], what: str = "") -> None:
    """`what` stands for the fields in the message."""
    if not (pair.before and pair.after):
        return
    rules = [rule for rule in rules if rule.when(pair.before) and not rule.unless(pair.before, pair.after.body)]
    frozen = {field.path: rule for rule in rules for field in pair.fields if _forbids(rule, field)}
    refusal = f"{what or listing(frozen)} is immutable"
    if frozen and all(rule.instead for rule in frozen.values()):
        remedies = dict.fromkeys(rule.instead for rule in frozen.values())
        pair.say(Level.BLOCKS, f"{refusal}, so the sync fails: {'; '.join(remedies)}")
    elif frozen:
        must_replace(pair, refusal, *dict.fromkeys(rule.first for rule in frozen.values() if rule.first))


def must_replace(pair: Pair, refusal: str, *first: str) -> None:
    pair.replaced = True
    steps = "; ".join((*first, f"run `{delete_command(pair.identity)}`", "sync again"))
    pair.say(Level.BLOCKS, f"{refusal}, so the sync fails until the object is replaced. To replace it: {steps}")


def _forbids(rule: Frozen, field: Field) -> bool:
    holder = field._replace(keys=field.keys[:-1])
    if rule.optional and None in (field.before, field.after) and not _under(holder.path, rule.paths):
        return False
    return any(_under(path, rule.paths) and not _under(path, rule.but) for path in _paths(field))


def _paths(field: Field) -> Iterator[str]:
    """Of each value in it, as a map that comes or goes whole may hold both frozen fields and others."""
    for side in (field.before, field.after):
        if side and isinstance(side, dict | list):
            for key, item in side.items() if isinstance(side, dict) else enumerate(side):
                yield from _paths(Field((*field.keys, key), item, None))
        elif side is not None:
            yield field.path


def _under(path: str, paths: tuple[str, ...]) -> bool:
    patterns = (re.escape(each).replace(r"\[\*\]", r"\[[^]]*\]").replace(r"\*", r"[^.\[]+") for each in paths)
    return any(re.match(rf"{pattern}($|[.\[ ])", path) for pattern in patterns)
