# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: churn
  namespace: serving
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: dev
  annotations:
    serving.kserve.io/deploymentMode: Knative
spec:
  predictor:
    minReplicas: 0
    maxReplicas: 1
    nodeSelector:
      pool: cpu
      kubernetes.io/arch: amd64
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
