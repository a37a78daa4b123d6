"""`images`: container images and their architectures. `pin`: what the output takes from kgen.lock."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import AfterValidator

from kgen.model.base import Mistake, Section, Shorthand, one_or_many, optional, required
from kgen.model.types import Arch, FilePath


def _python(text: str) -> str:
    if not re.fullmatch(r"3\.[0-9]{1,2}(?:\.[0-9]{1,3})?", text):
        raise Mistake(f"{text!r} is not a version of Python 3", "write one such as 3.11")
    return text


class ImageBuild(Section):
    """How CI builds an image."""

    context: FilePath = optional("The build's folder, relative to this file.", ".")
    dockerfile: FilePath | None = optional("Its Dockerfile, relative to this file. By default the one in `context`.")


class Image(Section):
    """An image that `image:` can name by its key."""

    ref: str = required("Its reference, such as registry.example.com/team/name:1.0.")
    arch: Annotated[tuple[Arch, ...], Shorthand(one_or_many, {"type": "string"})] = optional(
        "The architectures that it is built for.", ()
    )
    build: ImageBuild | None = optional(
        "For an image that is built here: `kgen matrix` gives it a row for each `arch`."
    )
    verify: tuple[str, ...] = optional("A command that must succeed in the image, on each architecture.", ())
    python: Annotated[str, AfterValidator(_python)] | None = optional(
        "Its version of Python, such as 3.11, where neither its tag nor its PYTHON_VERSION says."
    )


class Pin(Section):
    """What the output takes from kgen.lock, so that what was reviewed is what runs."""

    images: bool = optional("Add its digest to each image's reference.", False)
    packages: bool = optional("Hold each step's packages, and those that they pull in, to exact versions.", False)
