"""The images of a scene, and the architectures that each is known to have."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kgen.core.scene import Scene
from kgen.core.workloads import Pod
from kgen.findings import KeyPath, Place
from kgen.rendering.images import Images


class Known(NamedTuple):
    architectures: tuple[str, ...]
    from_registry: bool  # by way of kgen.lock; otherwise it is what `images` declares
    key: str | None  # in `images`


class Use(NamedTuple):
    """A reference, as it is rendered."""

    image: str
    pod: Pod | None
    path: KeyPath  # in the pod, or else in kgen.yaml

    @property
    def runs(self) -> bool:
        """An entry of `images` is only a name."""
        return self.path[0] != "images"

    @property
    def at(self) -> Place:
        return self.pod.at(*self.path) if self.pod else Place(self.path)


def images(scene: Scene) -> Images:
    """For `scene.derived`."""
    return scene.rendered.images if scene.rendered else Images(scene.config, None)


def known_architectures(image: str, scene: Scene) -> Known | None:
    """The registry's word first, then the declaration. None when neither says."""
    known = scene.derived(images)
    key = known.key(image)
    if known.lock and (locked := known.lock.image(image)) and locked.published:
        return Known(locked.architectures, True, key)
    declared = scene.config.images[key].arch if key is not None else ()
    return Known(declared, False, key) if declared else None


def uses(scene: Scene) -> Iterator[Use]:
    """The entries of `images`, then every image that something runs."""
    yield from (Use(image.ref, None, ("images", key, "ref")) for key, image in scene.config.images.items())
    yield from (Use(image, pod, path) for pod in scene.pods for image, path in pod.images())
    if scene.rendered and scene.rendered.katib:
        yield from (Use(image, None, path) for image, path in scene.rendered.katib.images(scene.objects))
