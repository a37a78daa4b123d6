"""`images`: container images and their architectures."""

from __future__ import annotations

from typing import Annotated

from kgen.model.base import Section, Shorthand, one_or_many, optional, required
from kgen.model.types import Arch


class Image(Section):
    """An image that `image:` can name by its key."""

    ref: str = required("Its reference, such as registry.example.com/team/name:1.0.")
    arch: Annotated[tuple[Arch, ...], Shorthand(one_or_many, {"type": "string"})] = optional(
        "The architectures that it is built for.", ()
    )
