"""Render a kgen.yaml in memory, without the rules, for tests of what is rendered."""

from kgen.build import Build
from kgen.source.discovery import Environment


def build(project, text, name="demo"):
    return Build(Environment.at(project.env(text, name) / "kgen.yaml"), check=False)


def rendered(project, text):
    """The bodies by "Kind/name", or "Kind/namespace/name" for LocalQueues. The input must have no error."""
    done = build(project, text)
    assert done.ok, done.findings
    return {
        f"{obj.kind}/{obj.namespace}/{obj.name}" if obj.kind == "LocalQueue" else f"{obj.kind}/{obj.name}": obj.body
        for obj in done.objects
    }


def errors(project, text):
    return [finding for finding in build(project, text).findings if finding.severity == "error"]
