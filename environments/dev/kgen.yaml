# yaml-language-server: $schema=../../schemas/kgen.schema.json
apiVersion: kgen/v1
extends: ../base.yaml

gitops: {tool: flux}

inferenceServices:
  churn:
    predictor:
      replicas: {min: 0, max: 1}

pipelines:
  digits:
    params: {trees: 5}
    keepPods: 10m
