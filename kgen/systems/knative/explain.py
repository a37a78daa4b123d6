"""`kgen explain` for a flag."""

from __future__ import annotations

from kgen.build import Build
from kgen.engine.explain.answer import Answer
from kgen.systems.knative.flags import needs
from kgen.systems.knative.revisions import Revision


def explain(topic: str, build: Build) -> Answer | None:
    """Every field that needs the flag, and the line of `features` that sets it."""
    if not build.state:
        return None
    pods = (pod for pod in build.state.pods if isinstance(pod, Revision))
    places = [
        (
            f"needed by {pod.what}" + (f" of {pod.owner.name}" if pod.full_name != pod.what else ""),
            build.locate(pod.at(*need.path)),
        )
        for pod in pods
        for need in needs(pod)
        if need.flag.key == topic
    ]
    if topic in build.state.config.cluster.knative.features:
        places.insert(0, ("set", build.locate(("cluster", "knative", "features", topic))))
    if not places and not topic.startswith(("kubernetes.podspec-", "kubernetes.containerspec-")):
        return None
    meaning = "A key of Knative's config-features." + ("" if places else " No pod needs it, so kgen does not set it.")
    return Answer(topic, meaning, None, list(dict.fromkeys(places)))
