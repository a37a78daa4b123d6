# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: batch
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: prod
  annotations:
    argocd.argoproj.io/sync-wave: "2"
    argocd.argoproj.io/sync-options: PruneLast=true
spec:
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values:
      - research
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - ephemeral-storage
    flavors:
    - name: cpu
      resources:
      - name: cpu
        nominalQuota: "45"
      - name: memory
        nominalQuota: "174Gi"
      - name: ephemeral-storage
        nominalQuota: "270Gi"
