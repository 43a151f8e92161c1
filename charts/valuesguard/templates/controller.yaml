{{- if .Values.controller.enabled }}
{{- $args := list "controller" (printf "--rate=%v" .Values.controller.rate) }}
{{- if .Values.controller.jobLogs }}{{ $args = append $args "--job-logs" }}{{ end }}
{{- if .Values.controller.reportPasses }}{{ $args = append $args "--report-passes" }}{{ end }}
{{- if .Values.controller.releaseRecords }}
{{- if not .Values.readSecrets }}{{ fail "controller.releaseRecords needs readSecrets, since Helm keeps its records in Secrets" }}{{ end }}
{{- $args = append $args "--release-records" }}
{{- end }}
{{- if (.Values.renderer).enabled }}
{{- $args = append $args "--renderer=/run/valuesguard/renderer.sock" }}
{{- $args = append $args (printf "--chart-origins=%s" (join "," (.Values.charts).origins)) }}
{{- if ((.Values.charts).credentials).secretName }}
{{- $args = append $args "--chart-credentials=/etc/valuesguard/charts/credentials.yaml" }}
{{- end }}
{{- end }}
{{- if and .Values.hostNetwork.enabled .Values.webhook.enabled (eq (int .Values.controller.port) (int .Values.webhook.port)) }}
{{- fail "on the host network, controller.port and webhook.port must differ" }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "valuesguard.metadata" (list . "-controller") | nindent 2 }}
spec:
  replicas: {{ int .Values.controller.replicas }}
  strategy:
    type: RollingUpdate
    {{- /* The old pod goes first: it may hold the host's port, and it has the old policy file. */}}
    rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}
  selector:
    matchLabels:
      {{- include "valuesguard.selectorLabels" (list . "controller") | nindent 6 }}
  template:
    {{- include "valuesguard.pod" (dict "root" . "component" "controller" "scheme" "HTTP" "args" $args) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "valuesguard.metadata" (list . "-controller") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "valuesguard.selectorLabels" (list . "controller") | nindent 4 }}
  ports:
    - {name: http, port: {{ int .Values.controller.port }}, targetPort: http, protocol: TCP}
{{- end }}
