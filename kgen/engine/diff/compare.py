"""The fields in which two objects really differ."""

from __future__ import annotations

from typing import Any, NamedTuple

from kgen.core.findings import KeyPath, Location
from kgen.core.objects import Json, Object, text
from kgen.engine.diff.defaults import ABSENT, without_defaults
from kgen.engine.diff.normal import ORDER, Hidden, Items, Key, normalise, plain

CHANGED = "(hidden, changed)"


class Field(NamedTuple):
    """One field that differs. A side that lacks it has None. Secrets' values are already masked."""

    keys: KeyPath  # items of keyed lists are named, not numbered
    before: Any
    after: Any
    location: Location | None = None

    @property
    def path(self) -> str:
        """Such as `spec.resourceGroups[0].flavors[v100].resources[cpu].nominalQuota`."""
        parts = (f"[{k}]" if isinstance(k, Key | int) else f" {k}" if k == ORDER else f".{k}" for k in self.keys)
        return "".join(parts).removeprefix(".")

    def overlaps(self, keys: KeyPath) -> bool:
        """Whether one of the two paths leads into the other."""
        return self.keys[: len(keys)] == keys[: len(self.keys)]


def compare(before: Json, after: Json) -> list[Field]:
    """Compare two whole bodies of one object. Names, status, defaults and mere spellings are not differences."""
    return differences(Object(after, {}).identity[:2], normalise(before, text(after, "apiVersion")), normalise(after))


def differences(kind: tuple[str, str], before: Json, after: Json) -> list[Field]:
    """Compare two normal forms. deepdiff is slow to import and to run, so it sees only what is left unequal."""
    before, after = _unequal(kind, (), before, after)
    if before == after:
        return []
    from deepdiff import DeepDiff

    tree = DeepDiff(
        before,
        after,
        view="tree",
        custom_operators=[_Leaves()],
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
    )
    fields = [
        _field(tuple(level.path(output_format="list")), before, after) for levels in tree.values() for level in levels
    ]
    return sorted(fields, key=lambda field: field.path)


def written_path(after: Json, keys: KeyPath) -> KeyPath:
    """A field's path in the body that `after` is the normal form of, as far as the body has it, and one key more."""
    path: list[str | int] = []
    node: Any = after
    for key in keys:
        if isinstance(node, Items):
            if key == ORDER or key not in node:
                break
            path.append(list(node).index(key))
        else:
            path.append(key)
        if not isinstance(node := node.get(key), dict):
            break
    return tuple(path)


def _unequal(kind: tuple[str, str], path: KeyPath, before: Json, after: Json) -> tuple[Json, Json]:
    """Both maps, less what they agree on, and less the defaults that only one spells out."""
    old, new = type(before)(), type(after)()
    for key in before | after:
        left, right, at = before.get(key, ABSENT), after.get(key, ABSENT), (*path, key)
        if left == right or (key == ORDER and isinstance(before, Items) and _keeps_order(before, after)):
            continue
        if key == ORDER and isinstance(before, Items):
            left, right = (tuple(str(each) for each in side if each != ORDER) for side in (before, after))
        elif left is ABSENT:
            right = without_defaults(kind, at, right)
        elif right is ABSENT:
            left = without_defaults(kind, at, left)
        elif _alike(left, right):
            left, right = _unequal(kind, at, left, right)
        if left != right:
            old |= {} if left is ABSENT else {key: left}
            new |= {} if right is ABSENT else {key: right}
    return old, new


def _alike(left: Any, right: Any) -> bool:
    """Whether both are maps, or lists that tell their items apart in the same way."""
    if not isinstance(left, dict) or type(left) is not type(right):
        return False
    return not (isinstance(left, Items) and left and right) or (0 in left) == (0 in right)


def _keeps_order(before: Json, after: Json) -> bool:
    """Items that go, or that join at the end, show as themselves."""
    staying = [key for key in before if key in after and key != ORDER]
    return list(after)[: len(staying)] == staying


class _Leaves:
    """Tells deepdiff to take all but maps as a whole: one inserted argument is one change."""

    def match(self, level: Any) -> bool:
        return not _alike(level.t1, level.t2)

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        diff_instance.custom_report_result("values_changed", level)
        return True


def _field(keys: KeyPath, before: Any, after: Any) -> Field:
    for key in keys:
        before, after = before.get(key), after.get(key)
    if isinstance(before, Hidden) and isinstance(after, Hidden):
        return Field(keys, plain(before), CHANGED)
    return Field(keys, plain(before), plain(after))
