{{- $policy := .Values.networkPolicy }}
{{- range $component := list "webhook" "controller" }}
{{- $values := get $.Values $component }}
{{- if and $policy.enabled $values.enabled }}
{{- $from := $policy.metricsFrom }}
{{- if eq $component "webhook" }}
{{- /* Reviews and metrics share a port, so it is open unless the API servers are named. */}}
{{- $from = ternary (list) (concat $policy.webhookFrom $policy.metricsFrom) (empty $policy.webhookFrom) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "valuesguard.metadata" (list $ (print "-" $component)) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "valuesguard.selectorLabels" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: {{ int $values.port }}, protocol: TCP}
      {{- with $from }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    - ports:
        {{- range $policy.apiServerPorts }}
        - {port: {{ int . }}, protocol: TCP}
        {{- end }}
    # Some managed clusters give pods the API server by name.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
{{- end }}
{{- end }}
