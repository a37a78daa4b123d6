"""What tells the items of a Kubernetes list apart, by the name of the list's field."""

from __future__ import annotations

from typing import Any

from kgen.core.objects import Json

_NAMED = (
    *("containers", "initContainers", "ephemeralContainers", "env", "volumes", "imagePullSecrets", "secrets"),
    *("claims", "resourceClaims", "schedulingGates", "webhooks", "matchConditions", "variables"),
    *("flavors", "resources", "admissionChecks"),  # Kueue's
)
# The patchMergeKey of Kubernetes' types, or else their listMapKey. An item has one of the fields of its row.
LIST_KEYS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_NAMED, ("name",)),
    "volumeMounts": ("mountPath",),
    "volumeDevices": ("devicePath",),
    "ports": ("containerPort", "port"),
    "hostAliases": ("ip",),
    "topologySpreadConstraints": ("topologyKey",),
    "ownerReferences": ("uid",),
    # Their items have a name that is no key: the type is atomic, or items of different kinds may share one.
    **dict.fromkeys(("httpHeaders", "sysctls", "options", "subjects"), ()),
    **dict.fromkeys(("healthChecks", "substituteFrom", "ignoreDifferences"), ()),
}


def key_fields(field: str | int, item: Any) -> Json:
    """The fields that are the key of an item of the list `field`. A list that is not in the table goes by name."""
    names = LIST_KEYS.get(str(field), ("name",)) if isinstance(item, dict) else ()
    key = {name: item[name] for name in names if isinstance(item.get(name), str | int) and item[name] != ""}
    if key and field == "ports" and item.get("protocol") not in (None, "", "TCP"):
        key["protocol"] = item["protocol"]  # one number may be open for two protocols
    return key


def key_of(field: str | int, item: Any) -> str:
    """The same as text, such as `53/UDP`. Empty for an item that has no key."""
    return "/".join(map(str, key_fields(field, item).values()))
