{{- range $name, $service := .Values.inferenceServices }}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: {{ $name }}
  namespace: {{ .namespace }}
  annotations:
    serving.kserve.io/deploymentMode: {{ .mode | default "knative" | title }}
spec:
{{- range $role, $component := pick . "predictor" "transformer" }}
  {{- $platform := index $.Values.platforms .platform }}
  {{ $role }}:
    {{- with .queue }}
    labels:
      kueue.x-k8s.io/queue-name: {{ . }}
    {{- end }}
    {{- with .replicas }}
    minReplicas: {{ .min }}
    maxReplicas: {{ .max }}
    {{- end }}
    nodeSelector: {{ template "selector" $platform }}
    {{- if $platform.taints }}
    tolerations: {{ template "tolerations" $platform }}
    {{- end }}
    {{- if .spread }}
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {serving.kserve.io/inferenceservice: {{ $name }}, component: {{ $role }}}
    {{- end }}
    {{- if .model }}
    model:
      modelFormat: {name: {{ .model.format }}}
      storageUri: {{ quote .model.uri }}
    {{- else }}
    containers:
    - name: kserve-container
      image: {{ quote .image }}
    {{- end }}
      {{- with .env }}
      env:
      {{- range $key, $value := . }}
      - {name: {{ $key }}, value: {{ quote $value }}}
      {{- end }}
      {{- end }}
      resources:
        requests: {{ template "amounts" .resources }}
        limits: {{ template "amounts" .resources }}
{{- end }}
{{- end }}
