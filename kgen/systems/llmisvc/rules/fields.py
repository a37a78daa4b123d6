"""The fields of a service and of a config, down to their pods."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Object, dig
from kgen.core.state import DesiredState
from kgen.engine.check.registry import for_objects
from kgen.engine.check.wording import as_key, shown
from kgen.engine.shapes import REQUIRED, alike, misfits
from kgen.systems.llmisvc import CONFIG, GROUP, SERVICE, SINCE
from kgen.systems.llmisvc.presets import DECODE, PREFILL, SCHEDULER

_DEGREES = "tensor pipeline data dataLocal"
_SERVERS = {
    "replicas": int,
    "scaling": {"minReplicas": int, "maxReplicas": int, "wva": dict, REQUIRED: ("maxReplicas",)},
    "parallelism": alike(int, f"{_DEGREES} dataRPCPort") | {"expert": bool},
    **alike(dict, "template worker labels annotations kvCacheOffloading"),
}
_LORA = alike(int, "maxRank maxAdapters maxCpuAdapters")
SPEC = _SERVERS | {
    "model": alike(str, "uri name criticality") | {"lora": _LORA | {"adapters": [dict]}, "confidential": dict},
    "prefill": _SERVERS,
    "router": alike(dict, "route gateway ingress")
    | {"scheduler": {"replicas": int} | alike(dict, "pool template config labels annotations")},
    "baseRefs": [{"name": str, REQUIRED: ("name",)}],
    "storageInitializer": {"enabled": bool},
    "tracing": dict,
}
_OF_SERVERS = {("replicas",): 0, ("scaling", "minReplicas"): 1, ("scaling", "maxReplicas"): 1}
_OF_SERVERS |= {("parallelism", degree): 1 for degree in _DEGREES.split()}
_LEAST: dict[KeyPath, int] = {
    (*root, *path): least for root in (DECODE, PREFILL) for path, least in _OF_SERVERS.items()
}
_LEAST |= {("spec", "model", "lora", field): 1 for field in _LORA} | {(*SCHEDULER, "replicas"): 1}
_PODS = [(*root, field) for root in (DECODE, PREFILL) for field in ("template", "worker")] + [(*SCHEDULER, "template")]

# What may start an action: Go's keywords, constants and functions, and KServe's three functions.
_KNOWN = (
    "if|else|end|range|with|break|continue|define|block|template|true|false|nil|and|or|not|call|html|js|urlquery|index"
    "|slice|len|print|printf|println|eq|ne|lt|le|gt|ge|ChildName|kvTransferConfig|shutdownTimeout"
)
# The template is the spec as JSON, where a double quote has a backslash that no action takes.
_BAD_ACTION = re.compile(rf"\{{\{{(?!(?:- )?\s*(?:[.$`(\d]|/\*|(?:{_KNOWN})\b)[^\"]*?\}}\}})")


@for_objects(GROUP, SERVICE, CONFIG)
def fields(obj: Object, state: DesiredState) -> Iterator[Problem]:
    if (version := state.config.cluster.kserve.version) < SINCE:
        message, help = f"KServe {version} has no {obj.kind}", f"upgrade to {SINCE}, or use an InferenceService"
        yield error("llmisvc/invalid-field", obj.at("kind"), message, help)
    for misfit in misfits(obj.body.get("spec"), SPEC, ("spec",)):
        yield misfit.error("llmisvc/invalid-field", obj.at)
    for path, least in _LEAST.items():
        if type(count := dig(obj.body, *path)) is int and count < least:
            yield error("llmisvc/invalid-field", obj.at(*path), f"{path[-1]} is {count}", f"write {least} or more")
    for path in ((*pod, field) for pod in _PODS for field in ("spec", "metadata")):
        if dig(obj.body, *path) is not None:
            message = f"{path[-2]} is a pod's spec itself, so its {path[-1]} is dropped"
            help = (
                "move its fields up a level" if path[-1] == "spec" else f"put labels and annotations beside {path[-2]}"
            )
            yield error("llmisvc/invalid-field", as_key(obj.at(*path)), message, help)
    if obj.kind == CONFIG and dig(obj.body, "spec", "baseRefs"):
        place, help = as_key(obj.at("spec", "baseRefs")), "list them all in the service"
        yield error("llmisvc/invalid-field", place, "a config cannot have baseRefs", help)


@for_objects(GROUP, SERVICE, CONFIG)
def go_templates(obj: Object, state: DesiredState) -> Iterator[Problem]:
    for path, written in _templates(obj.body.get("spec"), ("spec",)):
        if found := _BAD_ACTION.search(written):
            message = f"KServe reads the spec as a Go template, and fails at {shown(written[found.start() :])}"
            help = "write {{`{{`}} for two braces, or mount the text from a ConfigMap"
            yield error("llmisvc/go-template", obj.at(*path), message, help)


def _templates(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _templates(item, (*path, key))
    elif isinstance(value, str) and "{{" in value:
        yield path, value.replace("`{{`", "``")
