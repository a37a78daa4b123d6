"""Empty wheels that stand for source archives, so that uv chooses as pip would and still builds nothing."""

from __future__ import annotations

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from kgen.lock.index import File

_PKG_INFO = re.compile(r"(?:\./)?[^/]+/PKG-INFO")
_METADATA_BYTES = 4 << 20


class Placeholders:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.files: dict[tuple[str, Version], File] = {}
        self.described: set[File] = set()

    def add(self, archives: Iterable[File]) -> bool:
        """Whether any was new. Each starts with no dependencies: only those that get chosen are downloaded."""
        before = len(self.files)
        for file in archives:
            if self.files.setdefault((file.name, file.version), file) is file and file not in self.described:
                self._write(file, [])
        return len(self.files) > before

    def describe(self, file: File, archive: bytes) -> bool:
        """Give it the dependencies that its PKG-INFO lists, and say whether there are any."""
        self.described.add(file)
        metadata = _metadata(archive)
        lines = [f"Requires-Dist: {each}" for each in map(_plain, metadata.get("requires_dist", ())) if each]
        extras = [each for each in metadata.get("provides_extra", ()) if re.fullmatch(r"[\w.-]+", each)]
        self._write(file, [*lines, *(f"Provides-Extra: {extra}" for extra in extras)])
        return bool(lines)

    def _write(self, file: File, lines: list[str]) -> None:
        stem = f"{file.name.replace('-', '_')}-{file.version}"
        head = ["Metadata-Version: 2.1", f"Name: {file.name}", f"Version: {file.version}"]
        with zipfile.ZipFile(self.folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join([*head, *lines, ""]))


def _plain(text: str) -> Requirement | None:
    with suppress(InvalidRequirement):
        return None if (requirement := Requirement(text)).url else requirement
    return None


def _metadata(archive: bytes) -> RawMetadata:
    """Read in memory: nothing is unpacked."""
    with suppress(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError):
        if archive.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
                for name in filter(_PKG_INFO.fullmatch, zipped.namelist()):
                    return parse_email(zipped.open(name).read(_METADATA_BYTES))[0]
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            for member in tar:
                if member.isfile() and _PKG_INFO.fullmatch(member.name) and (file := tar.extractfile(member)):
                    return parse_email(file.read(_METADATA_BYTES))[0]
    return {}
