# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: locked-services
  namespace: flux-system
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: locked
spec:
  interval: "10m"
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: "./environments/locked/rendered/cluster/services"
  prune: true
  dependsOn:
  - name: locked-knative
