"""The pod that KFP makes of a step, read back from the patched pipeline for the checks."""

from __future__ import annotations

from kgen.findings import KeyPath
from kgen.objects import Json, Object, Origins, compact, dig, entries, mapping, text
from kgen.pods import Pod
from kgen.rendering.pipelines.kubernetes import SIDES
from kgen.rendering.pipelines.packages import StepPackages
from kgen.rendering.placement import PREFERRED, REQUIRED

CONTAINER: KeyPath = ("spec", "containers", 0)


class StepPod(Pod):
    """A step's entry in `Context.pods`."""

    packages: StepPackages | None = None  # a Python step's


def step_pod(name: str, namespace: str, container: Json, config: Json, origins: Origins) -> StepPod:
    """`config` is the step's entry in the platform document, and `origins` are by path in the pod."""
    terms = [term for _, term in entries(config, "nodeAffinity")]
    required = [term for term in terms if "weight" not in term]
    preferred = [
        {"weight": term["weight"], "preference": compact(term | {"weight": None})} for term in terms if "weight" in term
    ]
    affinity = compact({REQUIRED: compact({"nodeSelectorTerms": required}), PREFERRED: preferred})
    main = {"name": "main", "image": container.get("image"), "resources": _resources(mapping(container, "resources"))}
    spec = {
        "containers": [compact(main)],
        "nodeSelector": dig(config, "nodeSelector", "labels"),
        "affinity": compact({"nodeAffinity": affinity}),
        "tolerations": config.get("tolerations"),
    }
    template = {"metadata": mapping(config, "podMetadata"), "spec": compact(spec)}
    return StepPod(f"the step {name}", "step", namespace, template, Object(template, origins).at)


def _resources(written: Json) -> Json:
    sides = {
        side: compact({name: written.get(f"resource{name.title()}{word}") for name in ("cpu", "memory")})
        for side, word in SIDES.items()
    }
    if name := text(written, "accelerator", "resourceType"):
        for amounts in sides.values():
            amounts[name] = dig(written, "accelerator", "resourceCount")
    return compact(sides)
