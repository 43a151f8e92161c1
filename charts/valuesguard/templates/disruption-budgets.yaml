{{- range $component := list "webhook" "controller" }}
{{- $values := get $.Values $component }}
{{- $daemonSet := and $.Values.hostNetwork.enabled (eq $component "webhook") }}
{{- if and $values.enabled $values.podDisruptionBudget.enabled (gt (int $values.replicas) 1) (not $daemonSet) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "valuesguard.metadata" (list $ (print "-" $component)) | nindent 2 }}
spec:
  maxUnavailable: {{ $values.podDisruptionBudget.maxUnavailable }}
  # Broken replicas never hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "valuesguard.selectorLabels" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
