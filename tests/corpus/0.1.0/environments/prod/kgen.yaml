apiVersion: kgen/v1
extends: ../base.yaml

gitops: {tool: argocd}

cluster:
  katib:
    config: katib-config.yaml
    images: {StdOut: metrics-collector, tpe: suggestion-hyperopt}

namespaces:
  research:
    labels: {katib.kubeflow.org/metrics-collector-injection: enabled}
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
  power:
    arch: ppc64le
    nodes: 2
    node: {cpu: 39, memory: 240Gi, disk: 400Gi}
    labels: {pool: power}
    taints: ["arch=ppc64le:NoSchedule"]   # keeps away pods whose images are not ported, such as Katib's algorithms

images:
  trainer:
    ref: registry.example.com/ml/trainer:1.0.0
    arch: [amd64, ppc64le]
    build: {context: trainer}
    verify: [python3, /app/train.py, --trees=2, --depth=2]
  metrics-collector:   # runs in each trial's pod, so it had to be ported
    ref: registry.example.com/katib/file-metrics-collector:v0.19.0
    arch: [amd64, arm64, ppc64le]
  suggestion-hyperopt:   # not ported: it needs grpcio, which has no wheel for ppc64le
    ref: registry.example.com/katib/suggestion-hyperopt:v0.19.0
    arch: [amd64, arm64]

priorities:
  deadline: {value: 1000, description: Work that a release waits for.}

queues:
  batch:
    quota:
      cpu: {cpu: 45}
  power:
    namespaces: [research]
    quota:
      power: {cpu: 64}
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

experiments:
  forest:
    objective: {maximize: accuracy, goal: 0.98}
    algorithm: tpe
    search:
      trees: {min: 20, max: 400}
      depth: {min: 4, max: 24}
      criterion: [gini, entropy]
    trials: {max: 24, parallel: 6, maxFailed: 3}
    trial:
      image: trainer
      command: [python3, /app/train.py]
      args:
        - --trees=${trialParameters.trees}
        - --depth=${trialParameters.depth}
        - --criterion=${trialParameters.criterion}
      platform: power
      queue: power
      resources: {cpu: 4, memory: 8Gi}
