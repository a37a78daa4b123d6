"""Objects that are named after their content, so that an edit makes a new one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from kgen.core.objects import Identity, Json, Object, text
from kgen.engine.diff.changes import Level
from kgen.engine.diff.comparison import Comparison
from kgen.engine.diff.pairs import Pair

_HASH = re.compile(r"-[0-9a-f]{8,16}$")


def successors(
    comparison: Comparison, kind: tuple[str, str], family: Callable[[Identity, Json], Identity]
) -> Iterator[tuple[Pair, Object, Object]]:
    """Each new one of a kind that follows another, with the newest earlier one of its family, and itself."""
    by_identity = {pair.identity: pair for pair in comparison.pairs if pair.kind == kind}
    earlier = [(i, body) for i, body in (comparison.earlier or {}).items() if i[:2] == kind and _HASH.search(i.name)]
    earlier.sort(key=lambda each: (created(each[1]), each[0]))
    newest = {family(*each): each for each in earlier}
    for pair in by_identity.values():
        if pair.after and not pair.before and (found := newest.get(family(pair.identity, pair.after.body))):
            gone = by_identity.get(found[0])
            if gone and gone.after:
                continue  # both are rendered, so neither follows the other
            if gone:
                gone.say(Level.INFORMS, f"superseded by {pair.identity.name}")
            yield pair, Object(found[1], {}), pair.after


def stem(identity: Identity, body: Json) -> Identity:
    return identity._replace(name=_HASH.sub("", identity.name))


def created(body: Json) -> str:
    return text(body, "metadata", "creationTimestamp")
