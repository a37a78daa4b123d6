"""The files of a new repository."""

from __future__ import annotations

import os
from importlib.resources import files
from pathlib import Path

from kgen import names
from kgen.findings import KgenError
from kgen.model.schema import FILE_NAME, schema_text
from kgen.output.atomic import write_atomically
from kgen.source.files import display

# By forge: the template, and where that forge looks for it.
WORKFLOWS = {
    "github": ("github-workflow.yaml", ".github/workflows/kgen.yaml"),
    "gitlab": ("gitlab-ci.yaml", ".gitlab-ci.yml"),
}


def new_repository(environment: str, workflow: str | None) -> dict[str, str]:
    """Each file's text, by its path."""
    if not names.is_dns_label(environment):
        help = f"use lower-case letters, digits and -, such as {names.as_dns_label(environment)}"
        raise KgenError(f"{environment!r} is not a good name for an environment", help)
    contents = {f"environments/{environment}/kgen.yaml": _template("kgen.yaml"), f"schemas/{FILE_NAME}": schema_text()}
    if workflow in WORKFLOWS:
        template, path = WORKFLOWS[workflow]
        contents[path] = _template(template)
    return contents


def create(folder: Path, contents: dict[str, str]) -> list[str]:
    """Write the files that are missing and return their paths. If one exists and differs, write nothing."""
    missing = [path for path in contents if not os.path.lexists(folder / path)]
    for path, text in contents.items():
        if path not in missing and (folder / path).read_bytes().replace(b"\r\n", b"\n") != text.encode():
            raise KgenError(f"{display(folder / path)} exists", "move it away, or choose another --name or folder")
    for path in missing:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / path, contents[path])
    return missing


def _template(name: str) -> str:
    return files("kgen").joinpath("templates", name).read_text(encoding="utf-8")
