# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
# Katib's whole configuration. Install it in place of the present one.
# The installed configuration. Save yours with:
#   kubectl -n kubeflow get configmap katib-config -o yaml > katib-config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: katib-config
  namespace: kubeflow
data:
  katib-config.yaml: |
    apiVersion: config.kubeflow.org/v1beta1
    kind: KatibConfig
    init:
      certGenerator: {enable: true}
      controller: {trialResources: [Job.v1.batch]}
    runtime:
      suggestions:
        - algorithmName: tpe
          image: registry.example.com/katib/suggestion-hyperopt:v0.19.0
        - algorithmName: grid
          image: ghcr.io/kubeflow/katib/suggestion-optuna:v0.19.0
      metricsCollectors:
        - kind: StdOut
          image: registry.example.com/katib/file-metrics-collector:v0.19.0
