"""The configuration file of something that is installed, given bare or in its ConfigMap: read, and edited in place."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from io import StringIO
from typing import NamedTuple

from kgen.core.findings import Invalid, KeyPath, error
from kgen.core.objects import Json, Object, sequence, text
from kgen.source.manifests import read_manifests


class Format(NamedTuple):
    """One system's configuration."""

    group: str
    kind: str
    key: str  # in the ConfigMap
    title: str  # of the object
    called: str  # the whole, in a message
    fetch: str  # the command that saves it
    code: str  # of the finding for one that cannot be used
    at: KeyPath  # where kgen.yaml names its file

    def invalid(self, message: str, help: str) -> Invalid:
        return Invalid(error(self.code, self.at, message, help))

    def read(self, content: str, name: str) -> Json:
        """The one that a file holds. Raises Invalid."""
        objects, problems = read_manifests(content, name)
        if problems:
            raise Invalid(*problems)
        if len(found := self.among(objects)) != 1:
            message = f"{name} holds {'more than one' if found else 'no readable'} {self.title}"
            help = f"give the {self.kind}, or the ConfigMap that has it under {self.key}: `{self.fetch}`"
            raise self.invalid(message, help)
        return found[0]

    def among(self, objects: Iterable[Object]) -> list[Json]:
        """Such configurations among some objects, bare or in their ConfigMaps."""
        found = []
        for obj in objects:
            held = text(obj.body, "data", self.key) if obj.kind == "ConfigMap" else ""
            inner, problems = read_manifests(held, self.key) if held else ([obj], [])
            found += [each.body for each in inner if (each.group, each.kind) == self[:2] and not problems]
        return found

    def edited(self, content: str, edit: Callable[[Json], None]) -> str:
        """The same text after `edit(configuration)`: its comments, order and quoting stay. Raises Invalid."""
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError
        from ruamel.yaml.scalarstring import LiteralScalarString

        yaml = YAML(pure=True)
        yaml.preserve_quotes, yaml.width = True, 2**20
        yaml.representer.add_representer(
            type(None), lambda to, _: to.represent_scalar("tag:yaml.org,2002:null", "null")
        )
        if _indents_lists(content):
            yaml.indent(mapping=2, sequence=4, offset=2)
        try:
            documents = [document for document in yaml.load_all(content) if document is not None]
        except (YAMLError, ValueError) as cause:
            message = f"{self.called} cannot be rewritten: {getattr(cause, 'problem', cause)}"
            raise self.invalid(message, f"save it afresh: `{self.fetch}`") from cause
        for body in (each for document in documents for each in sequence(document, "items") or [document]):
            if text(body, "apiVersion").startswith(f"{self.group}/"):
                edit(body)
            elif text(body, "kind") == "ConfigMap" and self.group in text(body, "data", self.key):
                body["data"][self.key] = LiteralScalarString(self.edited(body["data"][self.key], edit))
        written = StringIO()
        yaml.dump_all(documents, written)
        return written.getvalue()


def _indents_lists(content: str) -> bool:
    """Whether the first list stands further in than its key."""
    match = re.search(r"^( *)[\w.-]+: *(?:#.*)?\n(?: *(?:#.*)?\n)*( *)- ", content, re.MULTILINE)
    return bool(match and len(match[2]) > len(match[1]))
