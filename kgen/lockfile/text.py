"""kgen.lock as YAML: sorted, with one line for each package."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, ValidationError

from kgen.findings import Invalid, Location, dotted, error
from kgen.lockfile.entries import Lock, LockedImage, Request, Resolution
from kgen.model.base import Section
from kgen.model.types import Arch
from kgen.objects import Json, text
from kgen.source.files import display
from kgen.source.layers import Source
from kgen.source.parser import parse
from kgen.source.scalars import keep_text

VERSION = 1
_HEADER = "# What registries and package indexes said. `kgen lock` writes this file: commit it, and do not edit it.\n"
_REPAIR = "restore it from git (after a conflict, either side) and run `kgen lock`, or run `kgen lock --upgrade`"


class _Entry(Section):
    request: Request
    architectures: dict[Arch, Resolution]


class _File(Section):
    lock_version: int = Field(ge=1)
    images: dict[str, LockedImage] = Field(default_factory=dict)
    packages: tuple[_Entry, ...] = ()


def read(source: Source, path: Path) -> Lock:
    """Raises Invalid."""
    name = display(path)
    try:
        documents, problems = parse(source.read(path, Location(name)), name, keep_text)
    except Invalid as invalid:
        documents, problems = [], list(invalid.problems)
    if problems or len(documents) != 1:
        at, cause = (problems[0].at, problems[0].message) if problems else (Location(name), "it must be one YAML map")
        raise Invalid(error("lock/unreadable", at, f"cannot use {path.name}: {cause}", _REPAIR))
    document = documents[0]
    version = text(document.data, "lockVersion")
    if version.isascii() and version.isdigit() and float(version) > VERSION:
        message = f"{path.name} has format {version[:20]}, and this kgen reads up to {VERSION}"
        raise Invalid(error("lock/later-version", document.locate(("lockVersion",)), message, "upgrade kgen"))
    try:
        file = _File.model_validate(document.data)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        wrong = {"missing": "is missing", "extra_forbidden": "is no known key"}.get(first["type"], "is not valid")
        message = f"cannot use {path.name}: {dotted(first['loc']) or 'its content'} {wrong}"
        raise Invalid(error("lock/unreadable", document.locate(first["loc"]), message, _REPAIR)) from invalid
    return Lock(file.images, {entry.request: dict(entry.architectures.items()) for entry in file.packages})


def spell(lock: Lock) -> str:
    packages = [
        {"request": _fields(request), "architectures": {arch: _resolution(each[arch]) for arch in sorted(each)}}
        for request, each in sorted(lock.packages.items(), key=lambda entry: entry[0].model_dump_json())
    ]
    images = {reference: _fields(lock.images[reference]) for reference in sorted(lock.images)}
    content = {"lockVersion": VERSION, "images": images, "packages": packages}
    return _HEADER + yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=120)


def _fields(entry: Section) -> Json:
    return entry.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def _resolution(resolution: Resolution) -> dict[str, Any]:
    fields = _fields(resolution)
    return fields | {"installs": dict(sorted(fields["installs"].items()))} if resolution.installs else fields
