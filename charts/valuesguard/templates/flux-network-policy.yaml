{{- if and ((.Values.charts).fluxNetworkPolicy).enabled .Values.controller.enabled (.Values.renderer).enabled }}
{{- $from := .Values.charts.fluxNetworkPolicy.from }}
{{- if and .Values.hostNetwork.enabled (not $from) }}
{{- fail "on the host network no selector matches the controller, so list the control-plane nodes in charts.fluxNetworkPolicy.from" }}
{{- end }}
{{- $namespaces := list }}
{{- range include "valuesguard.chartOrigins" . | fromJsonArray }}
{{- if eq .service "source-controller" }}{{ $namespaces = append $namespaces .namespace }}{{ end }}
{{- end }}
{{- if not $namespaces }}
{{- fail "charts.fluxNetworkPolicy is enabled, so add http://source-controller.NAMESPACE.svc.cluster.local to charts.origins" }}
{{- end }}
{{- range uniq $namespaces }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "valuesguard.clusterMetadata" (list $ "-artifacts") | nindent 2 }}
  namespace: {{ quote . }}
spec:
  podSelector:
    matchLabels: {app: source-controller}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: http, protocol: TCP}
      from:
        # Where Flux has no policies of its own, this one must not shut out its other controllers.
        - podSelector: {}
        {{- with $from }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote $.Release.Namespace }}}
          podSelector:
            matchLabels:
              {{- include "valuesguard.selectorLabels" (list $ "controller") | nindent 14 }}
        {{- end }}
{{- end }}
{{- end }}
