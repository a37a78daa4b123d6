"""Fields that an API server or a webhook will not let change."""

from __future__ import annotations

import re
from collections.abc import Iterable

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
    frozen = {f.path: rule for f in pair.fields for rule in rules if _under(f, rule.paths) and not _under(f, rule.but)}
    if frozen:
        pair.replaced = True
        first = dict.fromkeys(rule.first for rule in frozen.values() if rule.first)
        steps = "; ".join((*first, f"run `{delete_command(pair.identity)}`", "sync again"))
        refusal = f"{what or listing(frozen)} is immutable, so the sync fails"
        pair.say(Level.BLOCKS, f"{refusal} until the object is replaced. To replace it: {steps}")


def _under(field: Field, paths: tuple[str, ...]) -> bool:
    patterns = (re.escape(path).replace(r"\*", r"[^.\[\]]+") for path in paths)
    return any(re.match(rf"{pattern}($|[.\[ ])", field.path) for pattern in patterns)
