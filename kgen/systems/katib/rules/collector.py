"""The metrics collector's settings."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from itertools import accumulate

from kgen.core.findings import Problem, error, warning
from kgen.core.objects import Json, Object, dig, mapping, sequence, text
from kgen.core.state import DesiredState
from kgen.core.versions import since
from kgen.core.words import suggest
from kgen.engine.check.wording import Fault, shown, spelling
from kgen.systems.katib.render.installation import INJECTED
from kgen.systems.katib.trials import COLLECTOR, WRAPPING, collector_kind

_SOURCE = ("spec", "metricsCollectorSpec", "source")
_FILE = (*_SOURCE, "fileSystemPath")
_OBJECTIVE = ("spec", "objective")
_DEFAULT_FILTER = r"([\w|-]+)\s*=\s*(\S+)"  # Katib's, but for how a number is spelt
_KINDS = {(0, 16): (*INJECTED, "Custom", "None"), (0, 18): (*INJECTED, "Custom", "Push")}
_PATH_KINDS = {"File": ("", "File"), "TensorFlowEvent": ("", "Directory"), "Custom": ("File", "Directory")}
_FORMATS = {"File": ("", "TEXT", "JSON"), "TensorFlowEvent": ("",)}
_LITERALS = re.compile(r"\\[^1-9]|\[\^?\]?(?:\\.|[^\]\\])*\]")
_NOT_IN_GO = re.compile(r"\(\?(?:[=!>#(]|<[=!]|P=)|\\[1-9](?![0-7])")
_ONLY_IN_GO = re.compile(r"\\[pPQzC]|\\x\{|\(\?<|\(\?[imsU-]+[:)]|\[:|\\[wdsWDS]-|[$^][*+?]")


def check(obj: Object, state: DesiredState) -> Iterator[Problem]:
    kind, version = collector_kind(obj), state.config.cluster.katib.version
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
    yield from _unmatched_metrics(obj, kind)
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


def _unmatched_metrics(obj: Object, kind: str) -> Iterator[Problem]:
    if kind not in WRAPPING:
        return
    written = [pattern or "" for pattern in sequence(obj.body, *_SOURCE, "filter", "metricsFormat")]
    is_filtered = kind == "StdOut" or (kind == "File" and text(obj.body, *_FILE, "format") != "JSON")
    recorded = range(len(sequence(obj.body, *_OBJECTIVE, "additionalMetricNames")))
    for path in (("objectiveMetricName",), *(("additionalMetricNames", index) for index in recorded)):
        name, at = text(obj.body, *_OBJECTIVE, *path), obj.at(*_OBJECTIVE, *path)
        if ";" in name or (is_filtered and name != name.strip()):
            why, help = "Katib cuts a name at a semicolon, and trims its spaces", "rename the metric"
        elif not (name and is_filtered) or any(_may_name(each, name) for each in written or [_DEFAULT_FILTER]):
            continue
        elif written:
            why, help = "no filter's first group matches that name", "widen the group, or rename the metric"
        else:
            why = "Katib's default filter takes only names of letters, digits, _ and -"
            key = spelling(at, f"collector: {{kind: {kind}, filters: [%s]}}", "source.filter.metricsFormat: [%s]")
            help = f"rename the metric, or add {key % _filter_for(obj)}"
        yield error("katib/metric-never-matches", at, f"{shown(name)} is never collected: {why}", help)


def _filter_for(obj: Object) -> str:
    """One that finds NAME=NUMBER for each of the metrics, quoted for YAML."""
    objective = mapping(obj.body, *_OBJECTIVE)
    metrics = filter(None, [text(objective, "objectiveMetricName"), *sequence(objective, "additionalMetricNames")])
    choices = "|".join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name).replace("'", "''") for name in metrics)
    return rf"'(?:^|[^\w/.-])({choices})\s*=\s*([+-]?[\d.]+(?:[Ee][+-]?\d+)?)'"


def _may_name(pattern: str, name: str) -> bool:
    """Whether the filter's first group can give this name. True where Python cannot say."""
    bare = _LITERALS.sub(lambda match: "x" * len(match[0]), pattern)
    opening = re.search(r"\((?!\?)|\(\?P<", bare)
    if _ONLY_IN_GO.search(pattern) or _filter_fault(pattern) or not opening:
        return True
    depths = accumulate({"(": 1, ")": -1}.get(character, 0) for character in bare[opening.start() :])
    end = next((index for index, depth in enumerate(depths, opening.start() + 1) if not depth), None)
    if re.search(r"\)[*+{]", bare[opening.start() : end]):
        return True  # a repeated group can take Python's matcher exponential time
    try:
        with warnings.catch_warnings(action="ignore"):
            group = re.compile(pattern[opening.start() : end], re.ASCII)
    except re.error:
        return True
    return any(group.fullmatch(f"{before}{name}{after}") for before in ("", " ") for after in ("", " "))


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
