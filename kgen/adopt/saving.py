"""Writing an import: all of its files or none, and over no other file unless that was asked for."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from kgen.findings import KgenError
from kgen.model.schema import FILE_NAME
from kgen.source.files import display, work_tree


def schema_file(folder: Path) -> Path:
    """The editor's schema: the nearest above `folder`, or else a new one at the top of the repository."""
    folder = folder.resolve()
    top = work_tree(folder) or next(each for each in (Path.cwd().resolve(), folder) if folder.is_relative_to(each))
    places = [each / "schemas" for each in (folder, *folder.parents) if each.is_relative_to(top)]
    return next((place for place in places if place.is_dir()), places[-1]) / FILE_NAME


def save(contents: Mapping[Path, bytes], *, force: bool, inputs: Collection[Path]) -> list[Path]:
    """Files move into place in the order given, once all are written beside it. Return those that changed."""
    changed = {path: data for path, data in contents.items() if not (path.is_file() and path.read_bytes() == data)}
    for path in filter(os.path.lexists, changed):
        if path.resolve() in inputs:
            raise KgenError(f"{display(path)} is part of the input, and would be overwritten", "choose another -o")
        if not force or path.is_dir():
            raise KgenError(f"{display(path)} exists", "choose another -o, or pass --force to overwrite it")
    try:
        with ExitStack() as undo:
            staged = {path: _stage(path, data, undo) for path, data in changed.items()}
            for path, temporary in staged.items():
                _move(temporary, path, undo)
            undo.pop_all()
    except OSError as cause:
        message = f"cannot write {display(Path(cause.filename or next(iter(changed))))}: {cause.strerror or cause}"
        raise KgenError(message, "nothing was changed; free some space or check the permissions") from cause
    return list(changed)


def _stage(path: Path, data: bytes, undo: ExitStack) -> Path:
    for folder in reversed([each for each in path.absolute().parents if not each.is_dir()]):
        folder.mkdir()
        undo.callback(_quietly_remove, folder)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    undo.callback(_quietly_remove, temporary)
    temporary.write_bytes(data)
    return temporary


def _move(temporary: Path, path: Path, undo: ExitStack) -> None:
    before = path.read_bytes() if path.is_file() else None
    temporary.replace(path)
    if before is None:
        undo.callback(_quietly_remove, path)
    else:
        undo.callback(path.write_bytes, before)


def _quietly_remove(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
