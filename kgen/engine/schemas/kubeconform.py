"""A second opinion from the user's kubeconform, on local schemas alone."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kgen.core.findings import KeyPath, KgenError, Problem, dotted, error
from kgen.core.objects import Json, Object, dig, entries, text
from kgen.engine.schemas.folder import corrupt, read_schema
from kgen.engine.schemas.run import schema_file

_LOCATION = "./{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"  # naming one turns off its default, a URL
_BUILT_IN_DRAFT = re.compile(r"https?://json-schema\.org/(draft-0[467]|draft/(2019-09|2020-12))/schema#?")
_TIMEOUT = 600
_LEAF = re.compile(r"- at '(/.*?|)': (.*?)(?= +- at '|$)")
_UNKNOWN = re.compile(r"additional ?properties (.*) not allowed", re.IGNORECASE)


def find_kubeconform() -> str:
    if not (program := shutil.which("kubeconform")):
        help = "install it with `brew install kubeconform`, or from https://github.com/yannh/kubeconform/releases"
        raise KgenError("--kubeconform needs the program kubeconform, which is not on PATH", help)
    return str(Path(program).absolute())


def run_kubeconform(objects: Sequence[Object], folder: Path | None) -> list[Problem]:
    """Objects with no schema are not sent: the schema layer's note names them."""
    program = find_kubeconform()
    if not folder:
        raise KgenError("--kubeconform needs schemas, and there is no schemas/ folder", "run `kgen schemas pull`")
    kinds = {(obj.api_version, obj.kind): obj for obj in objects}
    files = {key: file for key, obj in kinds.items() if (file := schema_file(obj, folder))}
    for file in files.values():
        if any(_outside_references(read_schema(file))):
            raise corrupt(file, "it refers to another document, which kubeconform would fetch")
    known = [obj for obj in objects if (obj.api_version, obj.kind) in files]
    sent = {f"{index}.json": obj for index, obj in enumerate(known)}
    with tempfile.TemporaryDirectory(prefix="kgen-") as scratch:
        for name, obj in sent.items():
            Path(scratch, name).write_text(json.dumps(obj.body), encoding="utf-8")
        report = _run([program, "-output", "json", "-strict", "-schema-location", _LOCATION, scratch], folder)
    return [problem for _, resource in entries(report, "resources") for problem in _problems(resource, sent)]


def _outside_references(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if draft := text(node, "$schema"):
            yield from () if _BUILT_IN_DRAFT.fullmatch(draft) or draft == "http://json-schema.org/schema#" else [draft]
        references = (text(node, key) for key in ("$ref", "$dynamicRef", "$recursiveRef"))
        yield from (reference for reference in references if not reference.startswith("#"))
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _outside_references(child)


def _run(command: list[str], folder: Path) -> Json:
    help = "check that `kubeconform -v` runs, and is 0.6 or later"
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired as cause:
        raise KgenError(f"kubeconform did not finish in {_TIMEOUT} seconds", help) from cause
    try:
        report = json.loads(done.stdout)
    except ValueError:
        report = None
    resources = dig(report, "resources")
    if not isinstance(resources, list) or done.returncode not in ((0, 1) if resources else (0,)):
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[:300]
        raise KgenError(f"kubeconform gave no report, and exited with {done.returncode}: {said}", help)
    return dict(report)


def _problems(resource: Json, sent: dict[str, Object]) -> Iterator[Problem]:
    obj, status = sent.get(Path(text(resource, "filename")).name), text(resource, "status")
    if status in ("statusValid", "statusSkipped", "statusEmpty"):
        return
    if not obj or status != "statusInvalid":
        message = f"kubeconform could not check {obj.identity if obj else 'the output'}: {text(resource, 'msg')}"
        raise KgenError(message, "run `kgen schemas pull` again")
    for pointer, said in _faults(resource):
        path = _path(pointer, obj.body)
        if path and isinstance(path[-1], str) and dig(obj.body, *path) is None:
            continue  # the API server prunes a null field, which kubeconform does not know
        unknown = re.findall(r"'([^']*)'", match[1]) if (match := _UNKNOWN.match(said)) else []
        place = obj.at(*path, unknown[0])._replace(key=True) if unknown else obj.at(*path)
        message = f"kubeconform refuses {f'{dotted(path)} of ' if path else ''}{obj.identity}: {said}"
        yield error("schema/kubeconform", place, message, "correct the field, or pull the schemas of your cluster")


def _faults(resource: Json) -> list[tuple[str, str]]:
    """From 0.7 on, `validationErrors` has only the top of a tree of errors, and `msg` has its leaves."""
    leaves = [leaf for leaf in _LEAF.findall(text(resource, "msg")) if leaf[1] != "validation failed"]
    listed = [(text(fault, "path"), text(fault, "msg")) for _, fault in entries(resource, "validationErrors")]
    return leaves or listed or [("", text(resource, "msg"))]


def _path(pointer: str, value: Any) -> KeyPath:
    """A JSON pointer, except that `validationErrors` does not escape the slashes in a key."""
    parts = [part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]
    path: list[str | int] = []
    while parts:
        if isinstance(value, list) and parts[0].isdecimal():
            path.append(int(parts.pop(0)))
        elif isinstance(value, dict) and (
            lengths := [n for n in range(len(parts), 0, -1) if "/".join(parts[:n]) in value]
        ):
            path.append("/".join(parts[: lengths[0]]))
            del parts[: lengths[0]]
        else:
            break
        value = dig(value, path[-1])
    return tuple(path)
