"""The metrics collector's settings."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator

from kgen.checking.scene import Scene
from kgen.checking.wording import Fault
from kgen.findings import Problem, error, warning
from kgen.objects import Json, Object, dig, mapping, sequence, text
from kgen.pods.katib import COLLECTOR, collector_kind
from kgen.rendering.katib.installation import INJECTED
from kgen.versions import since
from kgen.words import suggest

_SOURCE = ("spec", "metricsCollectorSpec", "source")
_FILE = (*_SOURCE, "fileSystemPath")
_KINDS = {(0, 16): (*INJECTED, "Custom", "None"), (0, 18): (*INJECTED, "Custom", "Push")}
_PATH_KINDS = {"File": ("", "File"), "TensorFlowEvent": ("", "Directory"), "Custom": ("File", "Directory")}
_FORMATS = {"File": ("", "TEXT", "JSON"), "TensorFlowEvent": ("",)}
_LITERALS = re.compile(r"\\[^1-9]|\[\^?\]?(?:\\.|[^\]\\])*\]")
_NOT_IN_GO = re.compile(r"\(\?(?:[=!>#(]|<[=!]|P=)|\\[1-9](?![0-7])")
_ONLY_IN_GO = re.compile(r"\\[pPQzC]|\\x\{|\(\?<|\(\?[imsU-]+[:)]|\[:|\\[wdsWDS]-|[$^][*+?]")


def check(obj: Object, scene: Scene) -> Iterator[Problem]:
    kind, version = collector_kind(obj), scene.config.cluster.katib.version
    if kind not in (kinds := since(_KINDS, version)):
        message = f"Katib {version} has no collector of the kind {kind!r}"
        yield error("katib/invalid-collector", obj.at(*COLLECTOR, "kind"), message, suggest(kind, kinds))
        return
    for path, message, help in (*_file_faults(obj, kind), *_other_faults(obj, kind)):
        yield error("katib/invalid-collector", obj.at(*path), message, help)
    filters = (*_SOURCE, "filter", "metricsFormat")
    for index, pattern in enumerate(sequence(obj.body, *filters) if kind != "Push" else ()):
        if fault := _filter_fault(pattern or ""):
            help = r"write Go's syntax, with a group for the name and one for the value: (\w+): ([0-9.]+)"
            yield error("katib/invalid-filter", obj.at(*filters, index), f"this filter {fault}", help)
    if dig(obj.body, "spec", "earlyStopping") is not None and kind not in ("StdOut", "File", "Custom"):
        message = f"a {kind} collector does not stop trials early"
        help = "use a StdOut or File collector, or remove earlyStopping"
        yield warning("katib/cannot-stop-early", obj.at("spec", "earlyStopping"), message, help)


def _file_faults(obj: Object, kind: str) -> Iterator[Fault]:
    if kind not in _PATH_KINDS or not isinstance(file := dig(obj.body, *_FILE), dict):
        return
    path, written_format = text(file, "path"), text(file, "format")
    if (path or kind == "Custom") and not path.startswith("/"):
        yield (*_FILE, "path"), f"the collector's path {path!r} is not absolute", "start it with /"
    if text(file, "kind") not in _PATH_KINDS[kind]:
        yield (*_FILE, "kind"), f"a {kind} collector cannot read this kind of path", f"write {_PATH_KINDS[kind][-1]}"
    if kind in _FORMATS and written_format not in _FORMATS[kind]:
        help = "write TEXT or JSON" if kind == "File" else "remove it"
        yield (*_FILE, "format"), f"a {kind} collector has no format {written_format}", help
    if kind == "File" and written_format == "JSON" and dig(obj.body, *_SOURCE, "filter") is not None:
        yield (*_SOURCE, "filter"), "a collector of JSON takes no filter", "remove it, or use the format TEXT"
    if kind == "File" and path.startswith("/") and path.count("/") == 1:
        message = "Katib mounts an empty volume on the folder of the metrics file, which cannot be /"
        yield (*_FILE, "path"), message, f"use a folder of its own, such as /katib{path}"


def _other_faults(obj: Object, kind: str) -> Iterator[Fault]:
    if kind == "Custom" and dig(obj.body, *COLLECTOR, "customCollector") is None:
        yield COLLECTOR, "a Custom collector needs a container", "add it as customCollector"
    if kind == "PrometheusMetric":
        get: Json = mapping(obj.body, *_SOURCE, "httpGet")
        if not re.fullmatch("[0-9]+", str(get.get("port") or 0)):
            yield (*_SOURCE, "httpGet", "port"), "the collector's port must be a number above 0", "write one"
        if not (text(get, "path") or "/").startswith("/"):
            yield (*_SOURCE, "httpGet", "path"), "the collector's path is not absolute", "start it with /"


def _filter_fault(pattern: str) -> str:
    """Python's parser stands in for Go's, except on syntax that they do not share."""
    if ";" in pattern:
        return "has a semicolon, where Katib cuts it in two (\\x3b matches one)"
    if _NOT_IN_GO.search(_LITERALS.sub("x", pattern)):
        return "looks around or refers back, which Go's regular expressions cannot"
    if _ONLY_IN_GO.search(pattern):
        return "" if pattern.count("(") >= 2 else "has fewer than two groups"
    try:
        with warnings.catch_warnings(action="ignore"):
            return "" if re.compile(pattern).groups >= 2 and _has_two(pattern) else "has no two groups side by side"
    except (re.error, OverflowError, RecursionError) as cause:
        return f"is not a regular expression: {cause}"


def _has_two(pattern: str) -> bool:
    """The webhook's test: brackets open, close, open and close."""
    characters = iter(pattern)
    return all(bracket in characters for bracket in "()()")
