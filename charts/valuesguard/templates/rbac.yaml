{{- range .Values.secretNamespaces }}
{{- if not $.Values.readSecrets }}{{ fail "secretNamespaces narrows readSecrets, so set readSecrets: true" }}{{ end }}
{{- if and $.Values.watchNamespaces (not (has . $.Values.watchNamespaces)) }}
{{- fail (printf "secretNamespaces has %s, which is not in watchNamespaces" .) }}
{{- end }}
{{- end }}
{{- range $component := list "webhook" "controller" }}
{{- if (get $.Values $component).enabled }}
{{- $process := list $ $component }}
{{- $suffix := print "-" $component }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "valuesguard.metadata" (list $ $suffix) | nindent 2 }}

{{- $cluster := dict "root" $ "component" $component "kind" "ClusterRole" "suffix" $suffix }}
{{- include "valuesguard.role" (set $cluster "rules" (include "valuesguard.clusterRules" $process)) }}
{{- include "valuesguard.binding" $cluster }}

{{- $governed := dict "root" $ "component" $component "kind" "ClusterRole" "suffix" (print $suffix "-releases") }}
{{- include "valuesguard.role" (set $governed "rules" (include "valuesguard.governedRules" $process)) }}
{{- range $.Values.watchNamespaces | default (list "") }}
{{- include "valuesguard.binding" (set $governed "namespace" .) }}
{{- end }}

{{- range $.Values.secretNamespaces }}
{{- $secrets := dict "root" $ "component" $component "kind" "Role" "suffix" (print $suffix "-secrets") "namespace" . }}
{{- include "valuesguard.role" (set $secrets "rules" (include "valuesguard.secretRules" $process)) }}
{{- include "valuesguard.binding" $secrets }}
{{- end }}

{{- with include "valuesguard.ownRules" $process | trim }}
{{- $own := dict "root" $ "component" $component "kind" "Role" "suffix" $suffix "namespace" $.Release.Namespace "rules" . }}
{{- include "valuesguard.role" $own }}
{{- include "valuesguard.binding" $own }}
{{- end }}
{{- end }}
{{- end }}
