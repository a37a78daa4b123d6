# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: vision-gpus
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: prod
  annotations:
    argocd.argoproj.io/sync-wave: "2"
    argocd.argoproj.io/sync-options: PruneLast=true
spec:
  cohortName: training
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values:
      - vision
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
  - coveredResources:
    - nvidia.com/gpu
    - cpu
    - memory
    - ephemeral-storage
    flavors:
    - name: a100
      resources:
      - name: nvidia.com/gpu
        nominalQuota: "4"
        borrowingLimit: "8"
      - name: cpu
        nominalQuota: "31"
        borrowingLimit: "62"
      - name: memory
        nominalQuota: "240Gi"
        borrowingLimit: "480Gi"
      - name: ephemeral-storage
        nominalQuota: "450Gi"
        borrowingLimit: "900Gi"
