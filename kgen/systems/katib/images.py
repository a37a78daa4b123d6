"""The images of katib-config. Katib runs them, and no rendered pod names them."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.state import DesiredState
from kgen.engine.check.images import Use


def uses(state: DesiredState) -> Iterator[Use]:
    if installed := state.rendered and state.rendered.kept.get("katib"):
        from kgen.systems.katib.rules.images import built_for, needs

        needed: dict[str, set[str]] = {}
        for image, architectures in needs(state):
            needed.setdefault(image, set()).update(architectures)
        for image, path in installed.images(state.objects):
            released = built_for(image, state) if image in needed else None
            yield Use(image, None, path, needed.get(image, ()), released or ())
