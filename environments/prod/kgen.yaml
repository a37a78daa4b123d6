# yaml-language-server: $schema=../../schemas/kgen.schema.json
apiVersion: kgen/v1
extends: ../base.yaml

gitops: {tool: argocd}

namespaces:
  vision: {}

platforms:
  cpu: {nodes: 6}
  a100:
    arch: amd64
    nodes: 2
    node: {cpu: 62, memory: 480Gi, gpu: 8, disk: 900Gi}
    labels: {pool: a100}
    taints: ["nvidia.com/gpu=present:NoSchedule"]
    topology: node
  l4:
    arch: amd64
    nodes: 2
    node: {cpu: 22, memory: 88Gi, gpu: 2, disk: 200Gi}
    labels: {pool: l4}
    taints: ["nvidia.com/gpu=present:NoSchedule"]

priorities:
  deadline: {value: 1000, description: Work that a release waits for.}

queues:
  batch:
    quota:
      cpu: {cpu: 45}
  research-gpus:
    cohort: training
    namespaces: [research]
    preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}
    quota:
      a100: {gpu: 12}
  vision-gpus:
    cohort: training
    namespaces: [vision]
    preemption: {reclaimWithinCohort: Any}
    quota:
      a100: {gpu: 4}
    borrow:
      a100: {gpu: 8}

inferenceServices:
  churn:
    predictor:
      replicas: {min: 2, max: 6}
      spread: node
  detector:
    namespace: serving
    predictor:
      platform: l4
      model: {format: triton, uri: "s3://models/detector/12"}
      port: {number: 9000, name: h2c}
      resources: {cpu: 4, memory: 16Gi, gpu: 1}
      replicas: {min: 1, max: 3}
    transformer:
      platform: cpu
      image: registry.example.com/ml/detector-frontend:2.1.0
      resources: {cpu: 1, memory: 1Gi}
