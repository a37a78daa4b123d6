# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: power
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
    - name: power
      resources:
      - name: cpu
        nominalQuota: "64"
      - name: memory
        nominalQuota: "403298Mi"
      - name: ephemeral-storage
        nominalQuota: "672164Mi"
