"""Pair rendered output with what a commit has in rendered/."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from kgen.core.findings import Invalid, KeyPath, KgenError, Problem, has_errors
from kgen.core.objects import Identity, Json, Object, mapping, text
from kgen.engine.diff.changes import FILE, Level
from kgen.engine.diff.compare import Field, compare, differences
from kgen.engine.diff.git import Commit
from kgen.engine.diff.normal import normal_value
from kgen.engine.diff.pairs import Pair
from kgen.engine.diff.versions import outline
from kgen.output import index
from kgen.output.layout import HEADER, KUSTOMIZATION, is_object_file, object_path
from kgen.source.files import decode
from kgen.source.parser import parse
from kgen.source.scalars import as_kubectl
from kgen.systems.gitops.added_metadata import deletes_its_objects
from kgen.systems.gitops.marks import owner_labels

# By folder of rendered/: the section that its files come from, and what it takes for them to have effect.
_FOLDERS: dict[str, tuple[KeyPath, str]] = {
    "kfp": (("pipelines",), ""),
    "patches": (("cluster",), "no sync of cluster/ applies this: the installation that it patches must take it"),
    "gitops": (("gitops",), "no sync of cluster/ applies this: apply it where the controller's objects are kept"),
}


class Committed:
    """The files that kgen wrote in an environment's rendered/, as a commit has them."""

    def __init__(self, commit: Commit, rendered: Path) -> None:
        self._ref = commit.ref
        stored = commit.files(rendered)
        listed = index.parse(stored.get(index.NAME, b"").decode(errors="replace")).paths
        self.files = {
            path: self._decoded(content, path)
            for path, content in stored.items()
            if path in listed or (index.is_output_path(path) and HEADER.encode() in content)
        }

    def objects(self, now: Sequence[Object], files: dict[str, str]) -> list[Object]:
        """A file that has not changed is not read again: its object is the one of `now`."""
        current = {object_path(obj.identity): obj for obj in now}
        objects = []
        for path in filter(is_object_file, self.files):
            if self.files[path] == files.get(path):
                objects.append(current[path])
            else:
                bodies = self._documents(self.files[path], path)
                objects += [Object(body, {(): ()}, shared=_is_shared(body)) for body in bodies]
        return objects

    @property
    def orphans(self) -> bool | None:
        """Whether deleting its Flux Kustomizations leaves their objects. None where it has none."""
        specs = [
            mapping(self._documents(x, p), 0, "spec") for p, x in self.files.items() if p.startswith("gitops/flux-")
        ]
        return not any(map(deletes_its_objects, specs)) if specs else None

    def file_pairs(self, files: dict[str, str]) -> list[Pair]:
        """Changes outside cluster/. A pipeline's components repeat it, so they show only if it has not changed."""
        changed = {path for path in self.files.keys() | files.keys() if self.files.get(path) != files.get(path)}
        pairs = []
        for path in sorted(changed):
            folder, entry, *rest = path.split("/")
            repeats = rest[:1] == ["components"] and f"kfp/{entry}/pipeline.yaml" in changed
            if folder in _FOLDERS and not repeats:
                pairs.append(self._file_pair(path, self.files.get(path), files.get(path)))
        return pairs

    def _file_pair(self, path: str, old: str | None, new: str | None) -> Pair:
        folder, entry, *_ = path.split("/")
        section, impact = _FOLDERS[folder]
        before, after = (None if each is None else self._content(each, path) for each in (old, new))
        fields: list[Field] = []
        if before is not None and after is not None:
            fields = (
                compare(before, after)
                if "metadata" in after
                else differences(("", ""), *map(normal_value, (before, after)))
            )
        written = None if after is None else Object({}, {(): (*section, entry) if folder == "kfp" else section})
        pair = Pair(Identity("", FILE, "", path), before, written, fields)
        if impact and not path.endswith(KUSTOMIZATION):
            pair.say(Level.INFORMS, impact)
        return pair

    def _content(self, content: str, path: str) -> Json:
        documents = self._documents(content, path)
        if path.startswith("kfp/"):
            return outline(mapping(documents, 0), mapping(documents, 1))
        return documents[0] if len(documents) == 1 else {"documents": documents}

    def _decoded(self, content: bytes, path: str) -> str:
        try:
            return decode(content, path)
        except Invalid as invalid:
            raise self._unreadable(path, invalid.problems) from invalid

    def _documents(self, content: str, path: str) -> list[Json]:
        try:
            documents, problems = parse(content, path, as_kubectl)
        except Invalid as invalid:
            raise self._unreadable(path, invalid.problems) from invalid
        if has_errors(problems) or not all(isinstance(document.data, dict) for document in documents):
            raise self._unreadable(path, problems)
        return [document.data for document in documents]

    def _unreadable(self, path: str, problems: Sequence[Problem]) -> KgenError:
        """Only the code is given, as a message may quote a Secret."""
        cause = problems[0].code if problems else "it is not a map"
        return KgenError(
            f"cannot read rendered/{path} at {self._ref} ({cause})", "compare with a commit where it is whole"
        )


def object_pairs(before: Sequence[Object], after: Sequence[Object]) -> tuple[list[Pair], dict[Identity, Json]]:
    """A pair for each object of `after`, and the objects that only `before` has."""
    left = {obj.identity: obj.body for obj in before}
    pairs = []
    for obj in after:
        old = left.pop(obj.identity, None)
        pairs.append(Pair(obj.identity, old, obj, () if old is None or old is obj.body else compare(old, obj.body)))
    return pairs, left


def _is_shared(body: Json) -> bool:
    return not all(text(body, "metadata", "labels", key) for key in owner_labels(""))
