"""An environment to edit, sync, commit and diff."""

import json
import subprocess
from textwrap import dedent

import pytest

from kgen.build import Build
from kgen.source.discovery import find
from tests.support.flags import install_knative
from tests.support.syncs import sync

ENVIRONMENT = """
apiVersion: kgen/v1
namespace: team
namespaces: {team: {}}
platforms:
  v100: {labels: {pool: v100}, taints: ["gpu=yes:NoSchedule"]}
  a100: {labels: {pool: a100}, topology: node}
queues:
  main:
    cohort: all
    namespaces: [team]
    strategy: StrictFIFO
    quota: {v100: {cpu: 57, memory: 209Gi, gpu: 8}}
  spare:
    namespaces: [team]
    quota: {a100: {cpu: 8, memory: 32Gi, gpu: 2}}
inferenceServices:
  web:
    labels: {tier: gold}
    predictor:
      platform: v100
      model: {format: sklearn, uri: "gs://models/one"}
      resources: {cpu: 1, memory: 8Gi, gpu: 1}
      replicas: {min: 2, max: 3}
      env: {A: "1", B: "2"}
    transformer:
      image: registry.example.com/tr:1
      port: {number: 9000}
      env: {C: "3", D: "4"}
"""


class Demo:
    def __init__(self, project):
        self.project = project
        self.file = project.env(ENVIRONMENT) / "kgen.yaml"

    def replace(self, old, new=""):
        assert old in self.file.read_text()
        self.file.write_text(self.file.read_text().replace(old, new, 1))

    def add(self, text):
        self.file.write_text(self.file.read_text() + dedent(text) + "\n")

    def line_of(self, text):
        return next(n for n, line in enumerate(self.file.read_text().splitlines(), 1) if text in line)

    def objects(self):
        build = Build(find(["demo"])[0])
        assert build.ok, build.findings
        return [obj.body for obj in build.objects]

    def object(self, kind, name):
        return next(obj for obj in self.objects() if (obj["kind"], obj["metadata"]["name"]) == (kind, name))

    def sync(self, style="flux"):
        sync(self.cluster, self.objects(), style)

    def git(self, *args):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *map(str, args)], check=True, capture_output=True, text=True).stdout

    def commit(self):
        result = self.project.run("render", "--allow-removal")
        assert result.exit_code == 0, result.output
        self.git("init", "-qb", "main")
        self.git("add", ".")
        self.git("commit", "-qm", "change", "--allow-empty")

    def diff(self, *args):
        result = self.project.run("diff", "--format", "json", *args)
        assert result.exit_code in (0, 1), result.output
        report = json.loads(result.stdout)
        assert result.exit_code == bool(report["changes"] or report["drift"])
        return report

    def output(self, *args):
        return self.project.run("diff", *args).stdout

    def changes(self, *args, key="changes"):
        """By "action Kind/name": each field's path, with its two values."""
        return {
            f"{each['action']} {each['kind']}/{each['name']}": {f["path"]: (f["from"], f["to"]) for f in each["fields"]}
            for each in self.diff(*args)[key]
        }

    def impact(self, kind, *args, key="changes"):
        return "\n".join(text for each in self.diff(*args)[key] if each["kind"] == kind for text in each["impact"])

    def notes(self, *args):
        return "\n".join(note for each in self.diff(*args)["environments"] for note in each["notes"])


@pytest.fixture
def demo(project):
    return Demo(project)


@pytest.fixture
def live(demo, cluster, monkeypatch):
    """The same, with a cluster that kgen may only get and list."""
    monkeypatch.setenv("KUBECONFIG", str(cluster.reader_kubeconfig))
    install_knative(cluster)
    demo.cluster = cluster
    return demo
