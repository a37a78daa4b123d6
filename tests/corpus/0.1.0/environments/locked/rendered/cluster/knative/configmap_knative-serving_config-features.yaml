# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
# This ConfigMap is partial: it has only the keys that kgen sets. Syncing it can erase the other keys,
# if Knative was installed with a client-side `kubectl apply` or by the same GitOps controller.
# Once, before the first sync, give the installed keys an owner of their own:
#   kubectl -n knative-serving annotate configmap/config-features kubectl.kubernetes.io/last-applied-configuration-
#   kubectl -n knative-serving get configmap/config-features -o yaml | kubectl apply --server-side --field-manager=knative-install -f -
# Upgrade Knative with --server-side --field-manager=knative-install from then on.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-features
  namespace: knative-serving
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: Merge
data:
  kubernetes.podspec-nodeselector: enabled
