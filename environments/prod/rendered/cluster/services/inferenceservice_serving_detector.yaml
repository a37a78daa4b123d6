# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: detector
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
    minReplicas: 1
    maxReplicas: 3
    nodeSelector:
      pool: l4
      kubernetes.io/arch: amd64
    tolerations:
    - key: nvidia.com/gpu
      operator: Equal
      value: present
      effect: NoSchedule
    model:
      modelFormat:
        name: triton
      storageUri: s3://models/detector/12
      resources:
        requests:
          cpu: "4"
          memory: "16Gi"
          nvidia.com/gpu: "1"
        limits:
          cpu: "4"
          memory: "16Gi"
          nvidia.com/gpu: "1"
      ports:
      - name: h2c
        containerPort: 9000
        protocol: TCP
  transformer:
    nodeSelector:
      pool: cpu
      kubernetes.io/arch: amd64
    containers:
    - name: kserve-container
      image: registry.example.com/ml/detector-frontend:2.1.0
      resources:
        requests:
          cpu: "1"
          memory: "1Gi"
        limits:
          cpu: "1"
          memory: "1Gi"
