{{- if and .Values.serviceMonitor.enabled (or .Values.webhook.enabled .Values.controller.enabled) }}
{{- if and .Values.hostNetwork.enabled (has .Values.listenAddress (list "" "127.0.0.1")) }}
{{- fail "Prometheus cannot reach a node's loopback address: set listenAddress to 0.0.0.0" }}
{{- end }}
{{- $name := include "valuesguard.name" . }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "valuesguard.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "valuesguard.instanceLabels" . | nindent 6 }}
  endpoints:
    {{- if .Values.webhook.enabled }}
    - port: https
      scheme: https
      interval: {{ .Values.serviceMonitor.interval }}
      tlsConfig:
        serverName: {{ $name }}.{{ .Release.Namespace }}.svc
        ca:
          secret: {name: {{ include "valuesguard.tlsSecret" . | quote }}, key: ca.crt}
    {{- end }}
    {{- if .Values.controller.enabled }}
    - port: http
      {{- /* Else Prometheus renames a release's `namespace`, to make room for the pod's. */}}
      honorLabels: true
      interval: {{ .Values.serviceMonitor.interval }}
    {{- end }}
{{- end }}
