# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: ranker
  namespace: research
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: locked
  annotations:
    serving.kserve.io/deploymentMode: Knative
spec:
  predictor:
    nodeSelector:
      kubernetes.io/arch: amd64
    containers:
    - name: kserve-container
      image: example/server:2@sha256:84a1268dc867384b241fe6f2d14e2804bf341b24b0a2848206e1a336d70f81e2
