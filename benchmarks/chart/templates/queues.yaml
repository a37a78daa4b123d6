{{- $used := dict }}
{{- range $name, $queue := .Values.queues }}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: {{ $name }}
spec:
  cohortName: {{ .cohort }}
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson .namespaces }}}
  {{- with .strategy }}
  queueingStrategy: {{ . }}
  {{- end }}
  {{- with .preemption }}
  preemption: {{ toJson . }}
  {{- end }}
  resourceGroups:
  - coveredResources:
    {{- range $resource, $_ := first (values .quota) }}
    - {{ template "resource" $resource }}
    {{- end }}
    flavors:
    {{- range $platform, $amounts := .quota }}
    {{- $_ := set $used $platform true }}
    - name: {{ $platform }}
      resources:
      {{- range $resource, $amount := $amounts }}
      - {name: {{ template "resource" $resource }}, nominalQuota: {{ quote $amount }}}
      {{- end }}
    {{- end }}
{{- range .namespaces }}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: {{ $name }}
  namespace: {{ . }}
spec:
  clusterQueue: {{ $name }}
{{- end }}
{{- end }}
{{- range $name, $platform := .Values.platforms }}
{{- if hasKey $used $name }}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: {{ $name }}
spec:
  nodeLabels: {{ template "selector" . }}
  {{- if .taints }}
  tolerations: {{ template "tolerations" . }}
  {{- end }}
  {{- if .topology }}
  topologyName: hostname
  {{- end }}
{{- end }}
{{- end }}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata:
  name: hostname
spec:
  levels:
  - nodeLabel: kubernetes.io/hostname
