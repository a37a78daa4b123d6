"""The katib-config of a scene, and other things that its Experiments share."""

from __future__ import annotations

from kgen.core.scene import Scene
from kgen.findings import Place
from kgen.objects import Object
from kgen.pods.katib import GROUP
from kgen.rendering.katib.configuration import FORMAT
from kgen.rendering.katib.installation import Installation

SET_CONFIG = "set cluster.katib.config to the installed katib-config"


def installation(scene: Scene) -> Installation | None:
    """For `scene.derived`: the one that kgen.yaml names, or else the one among the objects."""
    if scene.rendered and scene.rendered.katib:
        return scene.rendered.katib
    found = FORMAT.among([*scene.of_kind("", "ConfigMap"), *scene.of_kind(FORMAT.group, FORMAT.kind)])
    return Installation(found[0], {}) if len(found) == 1 else None


def namespaces(scene: Scene) -> dict[str, Object]:
    return {obj.name: obj for obj in scene.of_kind("", "Namespace")}


def first_places(scene: Scene) -> dict[str, Place]:
    """The first Experiment of each namespace: what is not checked is said there, once."""
    return {obj.namespace: obj.at()._replace(key=True) for obj in reversed(scene.of_kind(GROUP, "Experiment"))}
