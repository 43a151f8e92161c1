{{- if (.Values.dashboard).enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "valuesguard.name" . }}-dashboard
  namespace: {{ .Values.dashboard.namespace | default .Release.Namespace | quote }}
  labels:
    {{- $sidecar := .Values.dashboard.labels | default (dict "grafana_dashboard" "1") }}
    {{- merge (include "valuesguard.labels" . | fromYaml) $sidecar | toYaml | nindent 4 }}
  {{- with .Values.dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  valuesguard.json: |
    {{- .Files.Get "dashboards/valuesguard.json" | trim | nindent 4 }}
{{- end }}
