# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata:
  name: forest-80266842
  namespace: research
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: prod
  annotations:
    argocd.argoproj.io/sync-wave: "6"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
spec:
  objective:
    type: maximize
    objectiveMetricName: accuracy
    goal: 0.98
  algorithm:
    algorithmName: tpe
  maxTrialCount: 24
  parallelTrialCount: 6
  maxFailedTrialCount: 3
  parameters:
  - name: criterion
    parameterType: categorical
    feasibleSpace:
      list:
      - gini
      - entropy
  - name: depth
    parameterType: int
    feasibleSpace:
      min: "4"
      max: "24"
  - name: trees
    parameterType: int
    feasibleSpace:
      min: "20"
      max: "400"
  metricsCollectorSpec:
    collector:
      kind: StdOut
  trialTemplate:
    primaryContainerName: trial
    trialParameters:
    - name: criterion
      reference: criterion
    - name: depth
      reference: depth
    - name: trees
      reference: trees
    trialSpec:
      apiVersion: batch/v1
      kind: Job
      metadata:
        labels:
          kueue.x-k8s.io/queue-name: power
      spec:
        backoffLimit: 0
        template:
          metadata:
            labels:
              sidecar.istio.io/inject: "false"
          spec:
            restartPolicy: Never
            nodeSelector:
              pool: power
              kubernetes.io/arch: ppc64le
            tolerations:
            - key: arch
              operator: Equal
              value: ppc64le
              effect: NoSchedule
            containers:
            - name: trial
              image: registry.example.com/ml/trainer:1.0.0
              command:
              - sh
              - "-c"
              - "python3 /app/train.py '--trees=${trialParameters.trees}' '--depth=${trialParameters.depth}' '--criterion=${trialParameters.criterion}'"
              resources:
                requests:
                  cpu: "4"
                  memory: "8Gi"
                limits:
                  cpu: "4"
                  memory: "8Gi"
