"""What a pod can read about itself, into a variable or a file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kgen.core.objects import Json, text
from kgen.core.words import suggest
from kgen.engine.check.wording import Fault, shown

_METADATA = ("metadata.name", "metadata.namespace", "metadata.uid")
IN_FILES = (*_METADATA, "metadata.labels", "metadata.annotations")
IN_VARIABLES = (
    *_METADATA,
    *("spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"),
)
_RESOURCES = (
    *("limits.cpu", "limits.memory", "limits.ephemeral-storage"),
    *("requests.cpu", "requests.memory", "requests.ephemeral-storage"),
)


def reference_faults(holder: Json, fields: tuple[str, ...]) -> Iterator[Fault]:
    """Of its fieldRef, which may name one of `fields`, and of its resourceFieldRef."""
    if holder.get("fieldRef") is not None:
        field = text(holder, "fieldRef", "fieldPath")
        is_known = field.replace("spec.host", "spec.nodeName") in fields  # its old name
        if not is_known and not re.fullmatch(r"metadata\.(labels|annotations)\['.+'\]", field):
            yield ("fieldRef", "fieldPath"), f"a pod cannot read its field {shown(field)} here", suggest(field, fields)
    if holder.get("resourceFieldRef") is not None:
        resource = text(holder, "resourceFieldRef", "resource")
        if resource not in _RESOURCES and not resource.startswith(("limits.hugepages-", "requests.hugepages-")):
            message = f"a pod cannot read its resource {shown(resource)}"
            yield ("resourceFieldRef", "resource"), message, suggest(resource, _RESOURCES)
