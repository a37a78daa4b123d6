"""Images' references, and the images that are built here."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kgen.core import references
from kgen.core.findings import Place, Problem, error, warning
from kgen.core.state import DesiredState
from kgen.engine.check.images import uses
from kgen.engine.check.registry import for_state
from kgen.engine.render.images import build_paths
from kgen.source.files import display


@for_state
def references_are_valid(state: DesiredState) -> Iterator[Problem]:
    declared = {image.ref for image in state.config.images.values()}
    for use in uses(state):
        if references.maybe(use.image) or references.is_template(use.image) or (use.runs and use.image in declared):
            continue
        try:
            references.parse(use.image)
        except ValueError as cause:
            help = "write [REGISTRY/]NAME[:TAG][@DIGEST], such as registry.example.com/team/name:1.0"
            yield error("image/invalid-reference", use.at, f"no node can pull this image: {cause}", help)


@for_state
def built_images_can_be_built_and_verified(state: DesiredState) -> Iterator[Problem]:
    builders: dict[references.Reference, str] = {}
    for key, image in state.config.images.items():
        if not image.build or not state.rendered:
            continue
        at = Place(("images", key), key=True)
        if not image.verify:
            message = f"{key} is built here, and nothing verifies that it runs"
            yield warning("build/no-verify", at, message, 'add a command, such as verify: [python, -c, "import grpc"]')
        if not image.arch:
            message = f"{key} is built here for no architecture, so `kgen matrix` has no row for it"
            yield warning("build/no-architecture", at, message, "add some, such as arch: [amd64, arm64]")
        if reference := references.maybe(image.ref):
            if reference.digest:
                message, help = "a build cannot be published under a digest", "use a tag, and set pin.images: true"
                yield error("build/digest-in-reference", at / "ref", message, help)
            elif (first := builders.setdefault(reference, key)) != key:
                message, note = f"{first} and {key} are both published as {image.ref}", ("images", first, "ref")
                yield error("build/same-reference", at / "ref", message, "keep one", ("it is also built", note))
        context, dockerfile = build_paths(state.rendered.source, key, image.build)
        if not os.path.isdir(context) or not os.path.isfile(dockerfile):
            field, path = ("dockerfile", dockerfile) if os.path.isdir(context) else ("context", context)
            help = "check the path, which is relative to the file that names it"
            yield warning(
                "build/missing-file", at / "build" / field, f"there is no {display(path)} to build from", help
            )
