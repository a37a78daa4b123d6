"""An environment in a git repository, and the check that a sync did what `kgen diff` said."""

import json
import subprocess
from textwrap import dedent

from tests.support.flags import FEATURES
from tests.support.operators import CLAIMS, DEPLOYMENTS, QUEUES, SERVICES, everything

VERSIONS = {"apiVersion": "pipelines.kubeflow.org/v2beta1", "kind": "PipelineVersion"}
EXPERIMENTS = {"apiVersion": "kubeflow.org/v1beta1", "kind": "Experiment"}
KINDS = [
    *(CLAIMS, DEPLOYMENTS, QUEUES, SERVICES, VERSIONS, EXPERIMENTS, VERSIONS | {"kind": "Pipeline"}),
    *(QUEUES | {"kind": kind} for kind in ("LocalQueue", "ResourceFlavor", "Topology", "WorkloadPriorityClass")),
    *({"apiVersion": "v1", "kind": kind} for kind in ("Namespace", "ServiceAccount", "ConfigMap", "PersistentVolume")),
    *({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind} for kind in ("Role", "RoleBinding")),
    {"apiVersion": "batch/v1", "kind": "Job"},
    {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler"},
]
ENVIRONMENT = """
apiVersion: kgen/v1
namespace: ml
namespaces:
  ml: {labels: {katib.kubeflow.org/metrics-collector-injection: enabled}}
cluster: {kfp: {store: kubernetes}}
platforms:
  gpu: {labels: {pool: gpu}}
queues:
  training: {namespaces: [ml], quota: {gpu: {cpu: 64, memory: 256Gi, gpu: 8}}}
inferenceServices:
  churn:
    predictor: {platform: gpu, model: {format: sklearn, uri: "gs://models/one"}}
    transformer: {image: "example.com/front:1"}
pipelines:
  train: {steps: {fit: {image: "python:3.12", python: "steps.py:fit"}}}
  score: {steps: {run: {image: "python:3.12", command: [date]}}}
experiments:
  tune:
    objective: {maximize: accuracy}
    search: {rate: {min: 0.01, max: 0.1}}
    trials: {max: 6}
    trial: {image: "example.com/train:1", command: [train, "--rate=${trialParameters.rate}"]}
manifests: [web.yaml, claim.yaml]
"""
FILES = {
    "steps.py": "def fit():\n    print('A')\n",
    "web.yaml": """
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: web, namespace: ml}
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
          maxReplicas: 3
        ---
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: ml}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: web, image: "example.com/web:1"}]}
        """,
    "claim.yaml": """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, namespace: ml}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 500Gi}}}
        """,
}


def key_of(record):
    return f"{record['kind']}/{record['name']}"


class Repository:
    """`name` is the environment. A subclass gives `sync()`, which returns when the last commit has been synced."""

    def __init__(self, project, cluster, operators, name):
        self.project, self.cluster, self.operators, self.name = project, cluster, operators, name
        self.git("init", "-qb", "main")

    @property
    def folder(self):
        return self.project.root / "environments" / self.name

    def start(self, gitops, environment=ENVIRONMENT):
        self.project.env(f"{dedent(environment)}gitops: {gitops}\n", self.name)
        for name, text in FILES.items():
            self.project.write(self.folder / name, text)

    def git(self, *args):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false", *args]
        return subprocess.run(command, cwd=self.project.root, check=True, capture_output=True, text=True).stdout.strip()

    def replace(self, old, new="", file="kgen.yaml"):
        text = (self.folder / file).read_text()
        assert old in text
        (self.folder / file).write_text(text.replace(old, new))

    def commit(self, *options):
        done = self.project.run("render", self.name, *options)
        assert done.exit_code == 0, done.output
        self.git("add", "-A")
        self.git("commit", "-qm", "change", "--allow-empty")

    def diff(self, *args):
        done = self.project.run("diff", self.name, "--format", "json", *args)
        assert done.exit_code in (0, 1), done.output
        report = json.loads(done.stdout)
        assert done.exit_code == bool(report["changes"])
        return report

    def state(self):
        """kgen's objects in the cluster, less those on their way out: each one's uid and content."""
        found = {}
        for obj in (obj for kind in KINDS for obj in everything(self.cluster, kind)):
            metadata = obj["metadata"]
            if "kgen/environment" in metadata.get("labels", {}) and "deletionTimestamp" not in metadata:
                marks = metadata["labels"] | metadata.get("annotations", {})
                marks = {
                    key: value for key, value in marks.items() if not key.endswith(("tracking-id", "fluxcd.io/name"))
                }
                content = {key: value for key, value in obj.items() if key not in ("metadata", "status")}
                found[f"{obj['kind']}/{metadata['name']}"] = metadata["uid"], content, marks
        return found

    def flags(self):
        return self.cluster.get(FEATURES)["data"]

    def land(self, *options, meanwhile=lambda: None, **how):
        """Diff, commit and sync. What happens must be what the diff said, and the diff then be quiet. Returns it."""
        said, before, flags = self.diff(), self.state(), self.flags()
        self.commit(*options)
        meanwhile()
        self.sync(**how)
        after = self.state()
        happened = dict.fromkeys(after.keys() - before.keys(), "create") | dict.fromkeys(
            before.keys() - after.keys(), "delete"
        )
        for key in before.keys() & after.keys():
            assert before[key][0] == after[key][0], f"{key} was made anew"
            happened |= {key: "update"} if before[key] != after[key] else {}
        changes = {key_of(change): change for change in said["changes"]}
        fields = changes.pop("ConfigMap/config-features", {"fields": []})["fields"]
        assert {key: change["action"] for key, change in changes.items()} == happened
        assert self.flags() == flags | {field["path"].removeprefix("data."): field["to"] for field in fields}
        quiet = self.diff()
        assert quiet["changes"] == []
        assert [*map(key_of, quiet["kept"])] == [*map(key_of, said["kept"])]
        assert all(key_of(each) in after for each in said["kept"])
        return said

    def latest_version(self, pipeline):
        """As KFP chooses it."""
        versions = [each for each in everything(self.cluster, VERSIONS) if each["spec"]["pipelineName"] == pipeline]
        return json.dumps(max(versions, key=lambda each: each["metadata"]["creationTimestamp"])["spec"])


def impact(report, key, among="changes"):
    [change] = [change for change in report[among] if key_of(change).startswith(key)]
    return "\n".join(change["impact"])
