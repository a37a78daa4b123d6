{{- define "resource" -}}
{{ if eq . "gpu" }}nvidia.com/gpu{{ else if eq . "disk" }}ephemeral-storage{{ else }}{{ . }}{{ end }}
{{- end }}

{{- define "amounts" -}}
{ {{- range $name, $amount := . }}{{ template "resource" $name }}: {{ quote $amount }}, {{ end -}} }
{{- end }}

{{- define "selector" -}}
{kubernetes.io/arch: {{ .arch }}{{ range $key, $value := .labels }}, {{ $key }}: {{ quote $value }}{{ end }}}
{{- end }}

{{- define "tolerations" -}}
[{{ range .taints }}{key: {{ .key }}, operator: Equal, value: {{ quote .value }}, effect: {{ .effect }}}, {{ end }}]
{{- end }}
