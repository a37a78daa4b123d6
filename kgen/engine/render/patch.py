"""`patch`: Kubernetes' strategic merge, keeping track of which fields it set."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from kgen.core.findings import KeyPath, Place, Problem, error
from kgen.core.objects import Json, Object, entries, is_quantity_field, text
from kgen.core.quantity import Quantity
from kgen.model.types import Patch
from kgen.source.list_keys import LIST_KEYS, key_of

_DIRECTIVE = "$patch"
_OTHER_DIRECTIVES = ("$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")


def apply_patches(obj: Object, patches: Iterable[Patch], at: KeyPath) -> list[Problem]:
    """Patch the object of the entry at `at`. The body is replaced, not changed, as parts of it may be shared."""
    merge = Merge(obj)
    for patch in patches:
        body = merge.value(obj.body, patch.fields, (), (*at, patch.key))
        if (
            isinstance(body, dict)
            and Object(body, {}).name
            and (body.get("kind"), "apiVersion" in body) == (obj.kind, True)
        ):
            obj.body = body
        else:
            message = f"this patch leaves no {obj.kind}: it removes or changes apiVersion, kind or the name"
            merge.problems.append(error("input/invalid-patch", (*at, patch.key), message, "patch other fields only"))
    return merge.problems


def _key_by_name(field: str | int, old: Any, item: Any) -> str:
    """A mount or a port that leaves out its key may name the one item that it is meant for."""
    named = [each for _, each in entries(old) if each.get("name") == text(item, "name")]
    return key_of(field, named[0]) if len(named) == 1 else ""


class Merge:
    def __init__(self, obj: Object) -> None:
        self.origins = obj.origins
        self.problems: list[Problem] = []

    def value(self, old: Any, patch: Any, path: KeyPath, at: KeyPath) -> Any:
        """The merged value at `path`, or None where it is removed. `at` is where `patch` is written."""
        if isinstance(patch, dict):
            return self._map(old, patch, path, at)
        if isinstance(patch, list):
            return self._list(old, patch, path, at)
        self._replace(old, path, at)
        amount = Quantity.maybe(patch) if is_quantity_field(path) else None
        return patch if amount is None else str(amount)

    def _map(self, old: Any, patch: Json, path: KeyPath, at: KeyPath) -> Json | None:
        directive = patch.get(_DIRECTIVE, "merge")
        if directive not in ("merge", "replace", "delete"):
            message = f"{_DIRECTIVE} is {directive!r}"
            self.problems.append(error("input/invalid-patch", (*at, _DIRECTIVE), message, "write delete or replace"))
        if directive in ("replace", "delete") or not isinstance(old, dict):
            self._replace(old, path, at)
            old = {}
        if directive == "delete":
            return None
        merged = dict(old)
        for key, item in patch.items():
            if key.startswith(_OTHER_DIRECTIVES):
                message, help = f"kgen does not read {key}", f"write the whole value, with {_DIRECTIVE}: replace"
                self.problems.append(error("input/invalid-patch", Place((*at, key), key=True), message, help))
            elif key != _DIRECTIVE:
                merged[key] = self.value(merged.get(key), item, (*path, key), (*at, key))
                if merged[key] is None:
                    del merged[key]
        return merged

    def _list(self, old: Any, patch: list[Any], path: KeyPath, at: KeyPath) -> list[Any]:
        items = {index: item for index, item in enumerate(patch) if item != {_DIRECTIVE: "replace"}}
        field, adds = path[-1], 0 < len(items) == len(patch) and isinstance(old, list)
        if adds and path[-2:] == ("metadata", "finalizers"):
            new = {position: item for position, item in items.items() if item not in old}
            self.origins |= {(*path, len(old) + index): (*at, position) for index, position in enumerate(new)}
            return [*old, *new.values()]
        keys = {position: key_of(field, item) or _key_by_name(field, old, item) for position, item in items.items()}
        merges = adds and all(keys.values()) and all(key_of(field, item) for item in old)
        if not merges:
            self._replace(old, path, at)
            self._refuse_losses(old, items, field, at)
        merged = list(old) if merges else []
        unmatched = {key_of(field, item): index for index, item in reversed(list(enumerate(merged)))}
        for position, item in items.items():
            index = unmatched.pop(keys[position], len(merged))
            if index == len(merged):
                merged.append(None)
            merged[index] = self.value(merged[index], item, (*path, index), (*at, position))
        return self._without_deleted(merged, path) if None in merged else merged

    def _refuse_losses(self, old: Any, items: dict[int, Any], field: str | int, at: KeyPath) -> None:
        """In a list that replaces the old one, what is meant for one item would take all the others with it."""
        keys = LIST_KEYS.get(str(field))
        for position, item in items.items() if old else ():
            if keys and text(item, "name") and not key_of(field, item) and not _key_by_name(field, old, item):
                message = f"{field} merge by {keys[0]}, and the name {item['name']} does not pick out one of them"
                self.problems.append(error("input/invalid-patch", (*at, position), message, f"add its {keys[0]}"))
            elif text(item, _DIRECTIVE) == "delete":
                message = "this item cannot be deleted alone: only a list whose items all have a key is merged"
                help = "write the whole list as it should be"
                self.problems.append(error("input/invalid-patch", (*at, position, _DIRECTIVE), message, help))

    def _without_deleted(self, items: list[Any], path: KeyPath) -> list[Any]:
        kept = {old: new for new, old in enumerate(i for i, item in enumerate(items) if item is not None)}
        depth = len(path)
        inside = {key: self.origins.pop(key) for key in list(self.origins) if len(key) > depth and key[:depth] == path}
        for key, origin in inside.items():
            if isinstance(index := key[depth], int) and index in kept:
                self.origins[(*path, kept[index], *key[depth + 1 :])] = origin
        return [items[index] for index in kept]

    def _replace(self, old: Any, path: KeyPath, at: KeyPath) -> None:
        """Note that all at `path` now comes from the patch."""
        if isinstance(old, dict | list):
            for key in [key for key in self.origins if key[: len(path)] == path]:
                del self.origins[key]
        self.origins[path] = at
