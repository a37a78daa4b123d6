"""Finds the scripts for Kale's SDK among what is imported."""

from __future__ import annotations

import re
from pathlib import Path

from kgen.core.findings import Invalid, KgenError
from kgen.engine.importing.draft import Draft
from kgen.engine.importing.importer import Importer
from kgen.engine.render.context import Stage
from kgen.source.files import read_bytes

_KALE_IMPORT = re.compile(r"\b(?:from|import)[ \t]+kale\b")


class KaleImporter(Importer):
    stage, suffixes, own_input = Stage.STEPS, (".py", ".ipynb"), "a script with Kale's @pipeline"
    scripts: tuple[Path, ...] = ()

    def wants(self, file: Path, folder: Path) -> bool:
        """The words are ASCII, so they are found whatever the encoding: UTF-16 only puts NULs between their letters."""
        if file.suffix.lower() != ".py" or "site-packages" in file.relative_to(folder).parts:
            return False
        try:
            return _is_script(read_bytes(file).replace(b"\0", b"").decode("ascii", "ignore"))
        except Invalid:
            return True  # it is reported when it is read as a script

    def read_file(self, file: Path) -> None:
        if file.suffix.lower() != ".py":
            help = "move its cells into @step functions of a script for Kale's SDK, and import that"
            raise KgenError(f"{file} is a notebook, and import reads only scripts", help)
        self.scripts += (file,)

    def refuse_piped(self, content: str) -> None:
        if _is_script(content):
            raise KgenError("standard input holds a Kale script, and steps refer to their file", "name the file")

    def draft(self, draft: Draft) -> None:
        if self.scripts:
            from kgen.systems.kfp.kale import draft_pipelines

            draft_pipelines(draft, self.scripts, draft.folder)
            draft.scripted += draft.data.keys() & {"pipelines"}


IMPORTER = KaleImporter


def _is_script(content: str) -> bool:
    return "pipeline" in content and bool(_KALE_IMPORT.search(content))
