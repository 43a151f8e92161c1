{{- if .Values.webhook.enabled }}
{{- $args := list "serve" (printf "--drain-seconds=%d" (int .Values.webhook.drainSeconds)) }}
{{- if eq .Values.certificates.mode "selfManaged" }}
{{- $args = append $args "--manage-certificates" }}
{{- else }}
{{- $args = concat $args (list "--tls-cert=/etc/valuesguard/tls/tls.crt" "--tls-key=/etc/valuesguard/tls/tls.key") }}
{{- end }}
{{- if (.Values.releaseGate).enabled }}
{{- if not .Values.readSecrets }}{{ fail "releaseGate.enabled needs readSecrets: true, since Helm's records are Secrets" }}{{ end }}
{{- $args = append $args "--release-gate" }}
{{- if eq .Values.releaseGate.failurePolicy "Fail" }}{{ $args = append $args "--release-gate-fails-closed" }}{{ end }}
{{- end }}
---
apiVersion: apps/v1
kind: {{ ternary "DaemonSet" "Deployment" .Values.hostNetwork.enabled }}
metadata:
  {{- include "valuesguard.metadata" (list . "-webhook") | nindent 2 }}
spec:
  {{- if not .Values.hostNetwork.enabled }}
  replicas: {{ int .Values.webhook.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- end }}
  selector:
    matchLabels:
      {{- include "valuesguard.selectorLabels" (list . "webhook") | nindent 6 }}
  template:
    {{- include "valuesguard.pod" (dict "root" . "component" "webhook" "scheme" "HTTPS" "args" $args) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "valuesguard.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "valuesguard.selectorLabels" (list . "webhook") | nindent 4 }}
  ports:
    - {name: https, port: {{ int .Values.webhook.servicePort }}, targetPort: https, protocol: TCP}
{{- end }}
