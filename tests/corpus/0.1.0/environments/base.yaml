# The base of prod.
apiVersion: kgen/v1
namespace: research

cluster:
  kueue: {version: "0.19"}
  kserve: {version: "0.20", mode: knative}
  knative: {version: "1.23"}
  kfp: {version: "2.17", store: kubernetes}

gitops:
  repo: https://git.example.com/ml/platform.git
  revision: main

namespaces:
  research: {}
  serving: {}

platforms:
  cpu:
    arch: amd64
    nodes: 2
    node: {cpu: 15, memory: 58Gi, disk: 90Gi}
    labels: {pool: cpu}

queues:
  batch:
    namespaces: [research]
    quota:
      cpu: {cpu: 15}

inferenceServices:
  churn:
    namespace: serving
    predictor:
      platform: cpu
      model: {format: sklearn, uri: "s3://models/churn/7"}
      resources: {cpu: 500m, memory: 1Gi}
      replicas: {min: 1, max: 2}

pipelines:
  digits:
    params: {seed: 7, trees: 50}
    keepPods: 1h
    defaults:
      image: python:3.12
      packages: [scikit-learn]
      platform: cpu
      queue: batch
      retries: 1
      resources: {cpu: 1, memory: 2Gi}
    steps:
      load: {python: "digits.py:load", outputs: [x, y]}
      split: {python: "digits.py:split", outputs: [x, x_test, y, y_test]}
      train: {python: "digits.py:train", outputs: [model]}
      score: {python: "digits.py:score", outputs: [accuracy]}
