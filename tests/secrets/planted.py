"""Input with a marker in every place where a credential can stand. Each is written §, until `plant` fills it in."""

import re
from itertools import count

STEM = "m4rk3r"

# Its images are Docker Hub's, for which the tests have a stand-in.
ENVIRONMENT = """
apiVersion: kgen/v1
extends: base.yaml
namespace: team
namespaces:
  team:
    labels: {katib.kubeflow.org/metrics-collector-injection: enabled}
    annotations: {example.com/hook: "https://hooks.example.com/a?token=§"}
gitops: {tool: argocd, repo: "https://deploy:§@git.example.com/ml.git"}
cluster: {kserve: {mode: standard}, kfp: {store: kubernetes}}
images:
  web: {ref: "acme/web:1", arch: amd64, build: {context: .}}
inferenceServices:
  signed:
    predictor:
      model: {format: sklearn, uri: "https://store.example.com/a/rather/long/path/to/m.joblib?sv=1&sig=§"}
  web:
    predictor:
      image: web
      command: [sh, -c, "DB_PASSWORD=§ serve"]
      args:
        - --api-key
        - §
        - --hf-token=§
        - --db=postgresql://app:§@db/app
      env:
        HF_TOKEN: §
        SHAPED: hf_§0123456789abcdefghijABCDEFGHIJ
        DATABASE_URL: postgresql://app:§@db/app
        OVERRIDDEN: plain
    patch:
      spec:
        predictor:
          initContainers:
            - name: fetch
              image: acme/fetch:1
              env:
                - name: S3_SECRET_KEY
                  value: §
pipelines:
  train:
    params: {api_key: §}
    defaults: {image: "python:3.11"}
    steps:
      fit: {python: "steps.py:fit", env: {WANDB_API_KEY: §}}
      push: {command: [push, --password, §]}
experiments:
  tune:
    objective: {maximize: accuracy}
    search: {rate: {min: 0.01, max: 0.1}}
    trials: {max: 2}
    trial:
      image: acme/t:1
      command: [train, "--rate=${trialParameters.rate}", --token=§]
      env: {PASSWORD: §}
manifests: [objects.yaml]
"""
BASE = """
apiVersion: kgen/v1
inferenceServices:
  web:
    predictor:
      env: {OVERRIDDEN: "https://me:§@example.com"}
"""
STEPS = """
def fit(api_key):
    print(api_key, "mysql://app:§@db/app", dict(token="§"))
"""
OBJECTS = """
apiVersion: v1
kind: Secret
metadata: {name: plain, namespace: team}
stringData:
  connection: §
  config: |
    anything: §
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: team}
data:
  API_TOKEN: §
  app.yaml: |
    password: §
    store: s3://key:§/x@bucket/a
---
apiVersion: batch/v1
kind: Job
metadata: {name: load, namespace: team}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: acme/load:1
          args: [--token, §]
          env:
            - value: §
              name: LOAD_PASSWORD
          livenessProbe:
            httpGet: {port: 80, httpHeaders: [{name: Authorization, value: Bearer §}]}
"""
FILES = {"kgen.yaml": ENVIRONMENT, "base.yaml": BASE, "steps.py": STEPS, "objects.yaml": OBJECTS, "Dockerfile": ""}

KALE = """
from kale.sdk import pipeline, step

@step(name="fit")
def fit(token):
    print(token, "https://me:§@example.com/data")

@pipeline(name="flow")
def flow(token="§"):
    fit(token)
"""

SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
# Manifests with a mistake at or beside the credential, so that a finding shows its line or quotes its value.
MISTAKEN = [
    SECRET + "stringData:\n\tconnection: §\n",
    SECRET + "stringData:\n  a: b\n   connection: §\n",
    SECRET + 'stringData:\n  connection: "§\n',
    SECRET + "stringData:\n  connection: *§\n",
    SECRET + "stringData:\n  connection: !§ x\n",
    SECRET + "stringData:\n  connection: “§”\n",
    SECRET + "stringData:\n  connection: §\n  connection: §\n",
    SECRET + "stringData: §\n",
    SECRET + "stringData: {connection: [§]}\n",
    SECRET + "stringData:\nconnection: §\n",
    SECRET + "data: {connection: §!}\n",
    "data:\n  connection: §: b\nkind: Secret\napiVersion: v1\n",
    '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "A"}, "data": {"connection": "§"}}',
    "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {}, data: {connection: §}}]}",
    '{"apiVersion": "v1", "kind": "Config", "current-context": "a", "users": [{"user": {"client-key-data": "§"}}]}',
    "apiVersion: v1\nkind: Config\nusers:\n- user:\n    username: a\n     password: §\n",
    "{apiVersion: v1, kind: Pod, metadata: {name: A}, spec: {containers: [{name: a, image: 'me:§@example.com/a'}]}}",
    OBJECTS.replace("LOAD_PASSWORD", "LOAD_PASSWORD\n              valueFrom: {}").replace("args: [", "args: [1, "),
]
# The same for a predictor in kgen.yaml.
MISTAKEN_KEYS = [
    "secrets: {HF_TOKEN: §}",
    "env: HF_TOKEN=§",
    "env: [HF_TOKEN=§]",
    "env: {HF_TOKEN=§}",
    "env: {HF_TOKEN: *§}",
    "env: {HF_TOKEN: §, HF_TOKEN: §}",
    "env: {HF_TOKEN: §",
    "x: &a §\n      env: {HF_TOKEN: *a}",
    "envs: {HF_TOKEN: §}",
    "args: --token §",
    f"model: https://me:§{'x' * 90}@example.com/a",
    "model: {format: sklearn, uri: 'ftp://me:§@example.com/a'}",
    "image: https://me:§@registry.example.com/a",
    "image: me:§@registry.example.com/a",
]
# And for a step. `kgen lock` may ask these, so HOST becomes a closed port on loopback.
MISTAKEN_STEPS = [
    "indexUrls: ['https://me:§@HOST/simple']",
    "indexUrls: ['https://HOST/simple?token=§']",
    "findLinks: ['htp://HOST/wheels?token=§']",
    "packages: ['a @ git+https://me:§@HOST/a.git']",
    "packages: ['a @@ https://HOST/a.whl?X-Amz-Signature=§']",
    "requirements: requirements.txt",
]
REQUIREMENTS = "--extra-index-url https://me:§@HOST/simple\n-f https://HOST/wheels?token=§\n"

_numbers = count()


def plant(text):
    """Each marker is new, so planting the same text again changes every credential."""
    return re.sub("§", lambda _: f"{STEM}{next(_numbers):04}", text)
