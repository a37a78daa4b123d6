"""Render a kgen.yaml in memory, without the rules, for tests of what is rendered."""

from kgen.build import Build
from kgen.source.discovery import Environment
from tests.support.flags import as_flags


def build(project, text, name="demo"):
    return Build(Environment.at(project.env(text, name) / "kgen.yaml"), check=False)


def rendered(project, text):
    """The bodies by "Kind/name", or "Kind/namespace/name" for LocalQueues. The input must have no error."""
    done = build(project, text)
    assert done.ok, done.findings
    return {_key(body): body for body in as_flags([obj.body for obj in done.objects])}


def _key(body):
    kind, metadata = body["kind"], body["metadata"]
    return (
        f"{kind}/{metadata.get('namespace', '')}/{metadata['name']}"
        if kind == "LocalQueue"
        else f"{kind}/{metadata['name']}"
    )


def errors(project, text):
    return [finding for finding in build(project, text).findings if finding.severity == "error"]
