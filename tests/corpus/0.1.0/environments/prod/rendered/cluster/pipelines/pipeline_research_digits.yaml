# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: pipelines.kubeflow.org/v2beta1
kind: Pipeline
metadata:
  name: digits
  namespace: research
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: prod
  annotations:
    argocd.argoproj.io/sync-wave: "4"
spec:
  displayName: digits
