# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kgen-features-dev
  namespace: knative-serving
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: dev
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kgen-features-dev
subjects:
- kind: ServiceAccount
  name: kgen-features-dev
  namespace: knative-serving
