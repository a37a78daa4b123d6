"""A rendered field or a Knative flag, and the line that caused it."""

from __future__ import annotations

import re
from pathlib import Path

from kgen.build import Build
from kgen.core.findings import KeyPath, KgenError, dotted
from kgen.core.objects import Object, dig
from kgen.engine.explain.answer import Answer, split_path
from kgen.output.layout import object_path
from kgen.source.files import display, read_text
from kgen.source.parser import parse
from kgen.source.scalars import as_kubectl
from kgen.systems.knative.flags import needs
from kgen.systems.kserve.pods.components import ComponentPod


def explain_flag(topic: str, build: Build) -> Answer | None:
    """Every field that needs the flag, and the line of `features` that sets it."""
    if not build.state:
        return None
    pods = (pod for pod in build.state.pods if isinstance(pod, ComponentPod) and pod.mode == "knative")
    places = [
        (f"needed by {pod.what} of {pod.owner.name}", build.locate(pod.at(*need.path)))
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


def explain_field(topic: str, build: Build) -> Answer | None:
    """`KIND/NAME.FIELD` or `KIND/NAMESPACE/NAME.FIELD`; a colon may stand for the dot."""
    kind, _, rest = topic.partition("/")
    matches = [
        (len(name), obj)
        for obj in (*build.objects, *build.flags)
        if obj.kind.lower() == kind.lower()
        for name in (obj.name, f"{obj.namespace}/{obj.name}")
        if rest == name or rest.startswith((f"{name}.", f"{name}:"))
    ]
    if not matches:
        return None
    length, obj = max(matches, key=lambda match: match[0])
    if sum(other == length for other, _ in matches) > 1:
        raise KgenError(
            f"several namespaces have the {obj.kind} {obj.name}", f"write {kind}/{obj.namespace}/{obj.name}"
        )
    path, value = split_path(rest[length + 1 :], obj.body)
    if value is None:
        raise KgenError(f"{obj.identity} has no field {dotted(path)}", f"see {object_path(obj.identity)} in rendered/")
    return _cause(build, obj, path)


def explain_line(topic: str, build: Build) -> Answer | None:
    """`FILE:LINE`, for a file of rendered/cluster."""
    if not (match := re.fullmatch(r"(.+\.yaml):(\d{1,9})(?::\d+)?", topic, re.ASCII)):
        return None
    file, folder = Path(match[1]).resolve(), build.environment.rendered.resolve()
    obj = next((obj for obj in build.objects if folder / object_path(obj.identity) == file), None)
    if not obj:
        return None
    documents, _ = parse(read_text(file), display(file), as_kubectl)
    if not documents or documents[0].data != obj.body:
        raise KgenError(f"{display(file)} is stale", "run `kgen render` first")
    before = [path for path in _paths(obj.body, ()) if documents[0].locate(path, key=True).line <= int(match[2])]
    return _cause(build, obj, before[-1] if before else ())


def _paths(value: object, path: KeyPath) -> list[KeyPath]:
    """In the order that they are written."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [each for key, item in items for each in ((*path, key), *_paths(item, (*path, key)))]


def _cause(build: Build, obj: Object, path: KeyPath) -> Answer:
    title, value = f"{obj.identity} {dotted(path)}".strip(), dig(obj.body, *path) if path else None
    return Answer(
        title, "A rendered field." if path else "A rendered object.", value, [("caused", build.locate(obj.at(*path)))]
    )
