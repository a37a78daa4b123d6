"""The katib-config of a state, and other things that its Experiments share."""

from __future__ import annotations

from kgen.core.findings import Place
from kgen.core.objects import Object
from kgen.core.state import DesiredState
from kgen.systems.katib.render.configuration import FORMAT
from kgen.systems.katib.render.installation import Installation
from kgen.systems.katib.trials import GROUP

SET_CONFIG = "set cluster.katib.config to the installed katib-config"


def installation(state: DesiredState) -> Installation | None:
    """For `state.derived`: the one that kgen.yaml names, or else the one among the objects."""
    if state.rendered and state.rendered.kept.get("katib"):
        return state.rendered.kept.get("katib")
    found = FORMAT.among([*state.of_kind("", "ConfigMap"), *state.of_kind(FORMAT.group, FORMAT.kind)])
    return Installation(found[0], {}) if len(found) == 1 else None


def namespaces(state: DesiredState) -> dict[str, Object]:
    return {obj.name: obj for obj in state.of_kind("", "Namespace")}


def first_places(state: DesiredState) -> dict[str, Place]:
    """The first Experiment of each namespace: what is not checked is said there, once."""
    return {obj.namespace: obj.at()._replace(key=True) for obj in reversed(state.of_kind(GROUP, "Experiment"))}
