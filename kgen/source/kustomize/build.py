"""Runs the real Kustomize, on a copy that holds only the files which kgen has read."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from kgen.core.findings import Invalid, KgenError, Location, Problem, error
from kgen.core.objects import Json, Object, mapping
from kgen.source.files import decode, display
from kgen.source.kustomize.inputs import Kustomization
from kgen.source.kustomize.origins import Built
from kgen.source.manifests import objects_in
from kgen.source.parser import parse
from kgen.source.scalars import as_kubectl

_ORIGIN = "config.kubernetes.io/origin"
_COPY = "copy"
# Remote references are refused before the build. These stop one that only a build could reveal.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:0")}
_INHERITED = ("PATH", "HOME", "SYSTEMROOT")
# Where an error quotes its input, which may be a Secret's.
_QUOTED_INPUT = re.compile(
    r' with config: `.*`|(?:map\[|\{"|\[patch: |(?<=literal source)|, in object|\b(?:stringD|d)ata"?:).*', re.DOTALL
)


def build(kustomization: Kustomization, *, confined: bool = False) -> tuple[list[Object], list[Problem]]:
    """With `confined`, a file must lie below the kustomization that names it, as for Kustomize but not Flux."""
    if kustomization.problems:
        return [], kustomization.problems
    with tempfile.TemporaryDirectory(prefix="kgen-kustomize-") as name:
        scratch = Path(os.path.realpath(name))
        done = _run(kustomization, _copied(kustomization, scratch), confined)
    if done.returncode:
        typing_errors = [problem for file in kustomization.written for problem in kustomization.parsed(file)[1]]
        return [], typing_errors or [_failure(kustomization, done.stderr.decode(errors="replace"), scratch)]
    # What YAML takes in silence is seen only in the files as they were typed.
    unusual = (file for file in kustomization.written if not kustomization.files[file].isascii())
    problems = [
        each for file in unusual for each in kustomization.parsed(file)[1] if each.code == "input/lookalike-character"
    ]
    objects: list[Object] = []
    for printed in re.split(rb"(?m)^---\n", done.stdout):  # each apart, as the limits are for one file
        try:
            documents, _ = parse(decode(printed, kustomization.name), kustomization.name, as_kubectl)
        except Invalid as invalid:
            problems += [each._replace(at=Location(kustomization.name), notes=()) for each in invalid.problems]
            continue
        for body in (document.data for document in documents):
            origin = None if "buildMetadata" in kustomization.fields else _take_origin(body, scratch)
            objects += objects_in(Built(kustomization, body, origin), body, problems)
    return objects, problems


def _copied(kustomization: Kustomization, scratch: Path) -> Path:
    """The folder to build: one that takes in the copy, and asks which file each object is from."""

    def copy_of(path: Path) -> Path:
        return scratch / _COPY / path.relative_to(path.anchor)

    for file, data in kustomization.files.items():
        copy_of(file).parent.mkdir(parents=True, exist_ok=True)
        copy_of(file).write_bytes(data)
    for link, target in sorted(kustomization.links.items()):
        if not os.path.lexists(copy_of(link)):
            copy_of(link).parent.mkdir(parents=True, exist_ok=True)
            copy_of(link).symlink_to(copy_of(target))
    if "buildMetadata" in kustomization.fields:  # an outer folder's would take its place
        return copy_of(kustomization.folder)
    (outer := scratch / "outer").mkdir()
    inner = os.path.relpath(copy_of(kustomization.folder), outer)
    fields = json.dumps({"resources": [inner], "buildMetadata": ["originAnnotations"]}, ensure_ascii=False)
    (outer / "kustomization.yaml").write_bytes(os.fsencode(fields))
    return outer


def _run(kustomization: Kustomization, folder: Path, confined: bool) -> subprocess.CompletedProcess[bytes]:
    command = ["kustomize", "build"] if shutil.which("kustomize") else ["kubectl", "kustomize"]
    command += [str(folder)] if confined else [str(folder), "--load-restrictor=LoadRestrictionsNone"]
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _OFFLINE | {"KUBECONFIG": os.devnull}
    try:
        return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as cause:
        message = f"{kustomization.name} must be built, and neither kustomize nor kubectl can be run: {cause.strerror}"
        raise KgenError(message, "put one of them on PATH, or name the folder's files one by one") from cause


def _take_origin(body: Json, scratch: Path) -> Path | None:
    """The file that an object is from, or for a generated one the kustomization."""
    annotations = mapping(body, "metadata", "annotations")
    if _ORIGIN not in annotations:
        return None
    [origin], _ = parse(annotations.pop(_ORIGIN), _ORIGIN, str)
    if not annotations:
        del body["metadata"]["annotations"]
    written = origin.data.get("path") or origin.data.get("configuredIn", "")
    return Path(os.path.realpath(written.removeprefix(f"../{_COPY}")))


def _failure(kustomization: Kustomization, stderr: str, scratch: Path) -> Problem:
    """Kustomize wraps the cause in a line for each folder on the way, and first tries each folder as a file."""
    said = re.split(r"^[Ee]rror: ", stderr, maxsplit=1, flags=re.MULTILINE)[-1]
    said = re.split(r"recursed (?:accumulation of|merging from) path '[^']*': |must resolve to a file': ", said)[-1]
    for prefix in (f"../{_COPY}", str(scratch / _COPY), os.path.join(os.getcwd(), "")):
        said = said.replace(prefix, "")
    cause = " ".join(_QUOTED_INPUT.sub(" ...", said).split())
    message = f"Kustomize cannot build {display(kustomization.folder)}: {cause}"
    help = "correct that; `kustomize build` on the folder prints the whole error"
    return error("input/kustomize-failed", Location(kustomization.name), message, help)
