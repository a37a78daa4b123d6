"""The files of a new repository."""

from __future__ import annotations

import os
from importlib.resources import files
from pathlib import Path

from kgen.core import names
from kgen.core.findings import KgenError
from kgen.model.schema import FILE_NAME, schema_text
from kgen.output.atomic import holds, write_atomically
from kgen.source.files import display

# By forge: the template, and where that forge looks for it.
WORKFLOWS = {
    "github": ("github-workflow.yaml", ".github/workflows/kgen.yaml"),
    "gitlab": ("gitlab-ci.yaml", ".gitlab-ci.yml"),
}
_SCHEMA = f"schemas/{FILE_NAME}"


def new_repository(environment: str | None, workflow: str | None) -> dict[str, str]:
    """Each file's text, by its path."""
    if environment is not None and not names.is_dns_label(environment):
        help = f"use lower-case letters, digits and -, such as {names.as_dns_label(environment)}"
        raise KgenError(f"{environment!r} is not a good name for an environment", help)
    contents = {f"environments/{environment}/kgen.yaml": _template("kgen.yaml")} if environment else {}
    contents[_SCHEMA] = schema_text()
    if workflow in WORKFLOWS:
        template, path = WORKFLOWS[workflow]
        contents[path] = _template(template)
    return contents


def create(folder: Path, contents: dict[str, str]) -> dict[str, str]:
    """Write the files, and say of each whether it was created or updated.

    Only the editor schema, which is kgen's own, is ever replaced. If another file is in the way, nothing is written.
    """
    done = {}
    for path, text in contents.items():
        if not os.path.lexists(folder / path):
            done[path] = "created"
        elif not holds(folder / path, text):
            if path != _SCHEMA:
                raise KgenError(f"{display(folder / path)} exists", "move it away, or choose another --name or folder")
            done[path] = "updated"
    for path in done:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / path, contents[path])
    return done


def _template(name: str) -> str:
    return files("kgen").joinpath("templates", name).read_text(encoding="utf-8")
