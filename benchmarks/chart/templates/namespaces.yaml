{{- range $name, $_ := .Values.namespaces }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $name }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-features
  namespace: knative-serving
data:
  kubernetes.podspec-affinity: enabled
  kubernetes.podspec-nodeselector: enabled
  kubernetes.podspec-tolerations: enabled
