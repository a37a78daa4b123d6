"""Questions that threads share."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from kgen.http import Failure

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Once(Generic[K, V]):
    """Calls `ask` once for each key, and keeps its answer or its Failure."""

    def __init__(self, ask: Callable[[K], V]) -> None:
        self._ask = ask
        self._turns: dict[K, threading.Lock] = {}
        self._answers: dict[K, V | Failure] = {}

    def __call__(self, key: K) -> V:
        with self._turns.setdefault(key, threading.Lock()):
            if key not in self._answers:
                try:
                    self._answers[key] = self._ask(key)
                except Failure as failure:
                    self._answers[key] = failure
        if isinstance(answer := self._answers[key], Failure):
            raise answer
        return answer
