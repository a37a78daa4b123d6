"""Scripts for Kale's SDK as pipelines. They are parsed, never run."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from kgen.core import names
from kgen.core.findings import Invalid, Location, note
from kgen.engine.importing.draft import Draft, free_key
from kgen.source.files import work_tree
from kgen.systems.kfp.kale.options import describe_pipeline
from kgen.systems.kfp.kale.scripts import Script, Scripts
from kgen.systems.kfp.kale.steps import Steps


def draft_pipelines(draft: Draft, paths: Sequence[Path], folder: Path) -> None:
    scripts, homes = Scripts(work_tree(folder) or folder.resolve()), _Homes(draft, folder)
    for path in paths:
        try:
            script = scripts.read(path)
        except Invalid as invalid:
            draft.problems += invalid.problems
            continue
        functions = [function for function in script.functions.values() if script.decorator(function, "pipeline")]
        for function in functions:
            steps = Steps(scripts, script, function, homes.path_of, draft.problems)
            name, fields = describe_pipeline(script, function, steps, draft.problems)
            pipelines = draft.section("pipelines")
            pipelines[free_key(names.as_dns_label(name), pipelines)] = fields
        if not functions and not any(script.decorator(function, "step") for function in script.functions.values()):
            message, help = f"{script.name} has no @pipeline of Kale's, and was left out", "nothing, if that is so"
            draft.problems.append(note("import/file-left-out", Location(script.name), message, help))


class _Homes:
    """A script in the environment's repository is referred to. kgen reads nothing outside it, so others are copied."""

    def __init__(self, draft: Draft, folder: Path) -> None:
        self._draft = draft
        self._folder = folder.resolve()
        self._copies: dict[Path, str] = {}

    def path_of(self, script: Script) -> str:
        if not script.is_outside:
            return Path(os.path.relpath(script.path, self._folder)).as_posix()
        if script.path not in self._copies:
            stem = free_key(script.path.stem, {Path(copy).stem for copy in self._copies.values()})
            self._copies[script.path] = f"pipelines/{stem}.py"
            self._draft.files[self._copies[script.path]] = script.text
        return self._copies[script.path]
