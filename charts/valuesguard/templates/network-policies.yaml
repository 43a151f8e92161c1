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
    {{- if eq $component "controller" }}
    {{- range include "valuesguard.chartOrigins" $ | fromJsonArray }}
    {{- if eq .service "source-controller" }}
    - ports:
        - {port: http, protocol: TCP}
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote .namespace }}}
          podSelector:
            matchLabels: {app: source-controller}
    {{- else }}
    - ports:
        - {port: {{ int .port }}, protocol: TCP}
    {{- end }}
    {{- end }}
    {{- with $policy.controllerEgress }}{{ toYaml . | nindent 4 }}{{ end }}
    {{- end }}
{{- end }}
{{- end }}
