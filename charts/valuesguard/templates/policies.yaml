{{- range .Values.policies }}
---
apiVersion: valuesguard.dev/v1alpha1
kind: {{ .kind }}
{{- /* Not last: Helm trims a document's end, and a value may end in blank lines. */}}
spec:
  {{- .spec | default dict | toYaml | nindent 2 }}
metadata:
  name: {{ .metadata.name | quote }}
  labels:
    {{- merge (dict) $.Values.policySelector (.metadata.labels | default dict) (include "valuesguard.instanceLabels" $ | fromYaml) | toYaml | nindent 4 }}
  annotations:
    {{- /* Deleting a policy takes its values out of every release, which an uninstall must not do. */}}
    {{- merge (dict "helm.sh/resource-policy" "keep") (.metadata.annotations | default dict) | toYaml | nindent 4 }}
{{- end }}
{{- with .Values.policyFile }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "valuesguard.metadata" (list $ "-policies") | nindent 2 }}
data:
  {{- dict "policies.yaml" . | toYaml | nindent 2 }}
{{- end }}
