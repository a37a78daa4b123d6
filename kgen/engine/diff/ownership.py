"""Which fields of a live object a sync decides: those that it sets, and those that it set before and now drops.

A server-side apply records its fields in `managedFields`, and a client-side one in an annotation. All else belongs to
defaults, webhooks and other people, and stays, unless it is inside a list or a map that is only ever replaced whole.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from kgen.core import names
from kgen.core.names import LAST_APPLIED
from kgen.core.objects import Json, Object, dig, entries, mapping, text
from kgen.core.systems import kind_of
from kgen.engine.diff.compare import Field, differences
from kgen.engine.diff.defaults import ABSENT
from kgen.engine.diff.hooks import Syncer
from kgen.engine.diff.normal import Items, normalise, plain, unmarked
from kgen.engine.schemas.decode import decode

_OWNED = [("labels", names.ENVIRONMENT_LABEL)]
_ATOMIC = ("nodeSelector", "nodeLabels")  # for when managedFields were stripped
_ALLOCATED = ("Service", ("spec", "clusterIP"))  # the server keeps it when an apply leaves it out or empty

Sets = list[Json]  # managers' field sets, each at the same field


class Owners(NamedTuple):
    """Who holds one field of a live object."""

    ours: Sets  # what the sync's earlier applies hold
    theirs: Sets
    everyone: Sets

    def of(self, holder: Json, key: Any, aliases: tuple[str, ...]) -> Owners:
        if isinstance(holder, Items):
            item = plain(holder[key])
            return Owners(*([s[k] for s in sets for k in s if _names_item(k, item)] for sets in self))
        spellings = [f"f:{name}" for name in (key, *aliases)]
        return Owners(*([s[k] for s in sets for k in spellings if k in s] for sets in self))


class Applier:
    """What earlier syncs left on a live object. They are known by kgen's own marks, whatever they call themselves."""

    def __init__(self, live: Json, shared: bool, syncer: Syncer) -> None:
        self.aliases = kind_of(*Object(live, {}).identity[:2]).aliases
        marks = [("annotations", key) for key in syncer.shared_marks] if shared else _OWNED
        managers = [each for _, each in entries(live, "metadata", "managedFields") if not each.get("subresource")]
        marking = [each for each in managers if any(holds(each, *mark) for mark in marks)]
        last = last_applied(live)
        last_is_ours = any(text(last, "metadata", *mark) for mark in marks)
        self.synced = bool(marking) or last_is_ours
        if self.synced:
            ours = [each for each in marking if each.get("manager") in syncer.appliers] or marking
        else:  # the first sync takes over from the same manager and, unless it is partial, from a client-side apply
            ours = [each for each in managers if each.get("manager") in syncer.managers]
            last_is_ours = not shared
        self.last = last if last_is_ours else {}
        applies = [each for each in ours if each.get("operation") == "Apply"]
        self.manager = text(applies, 0, "manager")
        self.client_side = bool(self.last) and not applies
        self.custom = "." in (group := text(live, "apiVersion").rpartition("/")[0]) and not group.endswith(".k8s.io")
        if not applies and not self.last and self.custom and not shared:
            applies = ours  # it was created or replaced whole
        if syncer.undoes_kubectl(self.manager, live):
            applies = applies + [each for each in managers if text(each, "manager").startswith("kubectl")]
        updates = (each for each in managers if self.last and each.get("operation") != "Apply")
        ours = ours + applies + [each for each in updates if holds(each, "annotations", LAST_APPLIED)]
        theirs = [each for each in managers if not any(each is one for one in ours)]
        self.owners = Owners(*([mapping(each, "fieldsV1") for each in side] for side in (applies, theirs, managers)))

    def decided(self, live: Json, wanted: Any, last: Any, owners: Owners) -> Json:
        """The part of a live map, in normal form, that a sync would set or remove."""
        kept = type(live)()
        for key, value in live.items():
            want = wanted.get(key, ABSENT) if isinstance(wanted, dict) else ABSENT
            if want is not ABSENT and (want == value or not isinstance(value, dict)):
                kept[key] = value
                continue
            before = last.get(key, ABSENT) if isinstance(last, dict) else ABSENT
            held = owners.of(live, key, self.aliases.get(key, ()))
            if want is not ABSENT:
                whole = not isinstance(want, dict) or self._is_replaced(key, value, held)
                kept[key] = value if whole else self.decided(value, want, before, held)
            elif before is not ABSENT and self.client_side and not (key in ("labels", "annotations") and value):
                kept[key] = value  # the patch sets it to null
            elif before is not ABSENT or held.ours:
                if not held.theirs:
                    kept[key] = value
                elif (
                    isinstance(value, dict)
                    and any(held.everyone)
                    and (rest := self.decided(value, ABSENT, before, held))
                ):
                    kept[key] = rest
        return kept

    def _is_replaced(self, key: Any, value: Json, held: Owners) -> bool:
        """Whether an apply overwrites all that is in this map or list."""
        is_list = isinstance(value, Items)
        if not self.owners.everyone:
            return is_list or (key in _ATOMIC and not self.client_side)
        atomic = bool(held.everyone) and not any(held.everyone)
        if self.client_side:  # until someone else edits a list, all that was not applied in it is a default
            return is_list and (atomic or self.custom) and bool(held.theirs)
        return atomic


def live_differences(live: Json, wanted: Object, syncer: Syncer, schema: Callable[[], Json | None]) -> list[Field]:
    """What a sync of `wanted` would change in `live`. `schema` is asked only once something seems to go."""
    if _as_written(live) == _as_written(wanted.body):
        return []
    applier, version = Applier(live, wanted.shared, syncer), wanted.api_version
    after = normalise(wanted.body)
    last = normalise(applier.last, version) if applier.last else ABSENT
    decided = applier.decided(normalise(live, version), after, last, applier.owners)
    fields = differences(wanted.identity[:2], decided, after)
    if any(field.after is None or isinstance(field.before, list) for field in fields) and (found := schema()):
        filled = differences(wanted.identity[:2], decided, normalise(decode(wanted.body, found, (), [])))
        lost = [each.keys for each in filled if each.before is not None]
        fields = [field for field in fields if field.before is None or any(map(field.overlaps, lost))]
    return [field for field in fields if field.after or (wanted.kind, field.keys) != _ALLOCATED]


def holds(manager: Json, part: str, key: str) -> bool:
    """Whether an entry of managedFields holds a label or an annotation."""
    return dig(manager, "fieldsV1", "f:metadata", f"f:{part}", f"f:{key}") is not None


def last_applied(live: Json) -> Json:
    try:
        return mapping(json.loads(text(live, "metadata", "annotations", LAST_APPLIED) or "{}"))
    except (ValueError, RecursionError):
        return {}


def _as_written(body: Json) -> str:
    """Most objects are stored just as they were applied, and this finds them quickly. JSON tells true from 1."""
    return json.dumps(body | {"metadata": unmarked(body), "status": None}, sort_keys=True)


def _names_item(key: str, item: Any) -> bool:
    """Whether a key of a field set, such as `k:{"name":"main"}`, stands for this item of a list."""
    return key.startswith("k:") and all(dig(item, field) == value for field, value in json.loads(key[2:]).items())
