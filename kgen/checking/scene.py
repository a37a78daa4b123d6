"""What the rules look at."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from kgen.model.config import Config
from kgen.objects import Object
from kgen.pods import Pod
from kgen.rendering.context import Context

T = TypeVar("T")


class Scene:
    """An environment's finished objects and pods, or plain manifests with the defaults of an empty kgen.yaml."""

    def __init__(self, objects: list[Object], pods: list[Pod], config: Config, rendered: Context | None = None) -> None:
        self.objects = objects  # external ones included
        self.pods = pods
        self.config = config
        self.rendered = rendered  # None for plain manifests, which may be only part of a cluster
        self._by_kind: dict[tuple[str, str], list[Object]] = {}
        self._derived: dict[Any, Any] = {}
        for obj in objects:
            self._by_kind.setdefault((obj.group, obj.kind), []).append(obj)

    def of_kind(self, group: str, kind: str) -> list[Object]:
        return self._by_kind.get((group, kind), [])

    def derived(self, derive: Callable[[Scene], T]) -> T:
        """`derive(self)`, worked out once: for indexes that several rules or many objects share."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        result: T = self._derived[derive]
        return result
