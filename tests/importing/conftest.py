"""Importing into a scratch repository, and an oracle that shares no code with the importer."""

import pytest
import yaml

from kgen.build import Build
from kgen.output.emit import emit
from kgen.source.discovery import Environment
from tests.importing.oracle import by_identity


class Importer:
    def __init__(self, project):
        self.project = project
        self.folder = project.root / "environments" / "demo"

    def run(self, *args, status=0, input=None):
        result = self.project.run("import", *args, "-o", self.folder, input=input)
        assert result.exit_code == status, result.output
        return result

    def write(self, objects):
        """`objects` is YAML text or a list."""
        text = objects if isinstance(objects, str) else emit(objects)
        return self.project.write("input.yaml", text)

    def exactly(self, objects):
        """Import and render, require the same objects, and return what kgen.yaml holds."""
        file = self.write(objects)
        self.run(file)
        assert self.rendered() == by_identity(yaml.safe_load_all(file.read_bytes()))
        return self.config()

    def config(self):
        return yaml.safe_load((self.folder / "kgen.yaml").read_bytes())

    def build(self):
        """The environment in memory, even if it has errors."""
        return Build(Environment.at(self.folder / "kgen.yaml"))

    def rendered(self):
        result = self.project.run("render", self.folder)
        assert result.exit_code == 0, result.output
        return by_identity(self.project.manifests())


@pytest.fixture
def importer(project):
    (project.root / ".git").mkdir()
    return Importer(project)
