"""Phrases that many messages share."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

_LISTED = 8
_LOOKALIKES = str.maketrans("oil_", "011-")


def listing(items: Iterable[str], conjunction: str = "and") -> str:
    """`a, b and c`, cut short when there are many."""
    words = list(items)
    if len(words) > _LISTED:
        words = [*words[: _LISTED - 1], f"{len(words) - _LISTED + 1} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    return _nearest(word, tuple(known))


@lru_cache(maxsize=256)  # when a name changes, every reference to it asks the same
def _nearest(word: str, known: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches

    folded = {name.lower().translate(_LOOKALIKES): name for name in known}
    matches = get_close_matches(word[:200].lower().translate(_LOOKALIKES), folded, n=1)
    return folded[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Help for a name that is not among the known ones."""
    names = list(known)
    if match := nearest(word, names):
        return f"did you mean {match}?"
    choices = [f"use {listing(names, 'or')}"] if names else []
    return ", or ".join(choices + ([otherwise] if otherwise else []))
