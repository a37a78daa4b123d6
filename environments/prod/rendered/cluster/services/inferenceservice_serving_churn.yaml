# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: churn
  namespace: serving
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: prod
  annotations:
    serving.kserve.io/deploymentMode: Knative
    argocd.argoproj.io/sync-wave: "7"
    argocd.argoproj.io/sync-options: PruneLast=true
spec:
  predictor:
    minReplicas: 2
    maxReplicas: 6
    nodeSelector:
      pool: cpu
      kubernetes.io/arch: amd64
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                serving.kserve.io/inferenceservice: churn
                component: predictor
    model:
      modelFormat:
        name: sklearn
      storageUri: s3://models/churn/7
      resources:
        requests:
          cpu: "500m"
          memory: "1Gi"
        limits:
          cpu: "500m"
          memory: "1Gi"
