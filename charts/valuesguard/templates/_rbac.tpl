{{/* Takes (list resources verbs), where resources are {group, plural}. */}}
{{- define "valuesguard.resourceRules" -}}
{{- $groups := dict -}}
{{- range first . }}{{ $_ := set $groups .group (append (get $groups .group | default list) .plural) }}{{ end -}}
{{- $verbs := last . -}}
{{- range $group, $plurals := $groups }}
- apiGroups: [{{ $group }}]
  resources: [{{ join ", " $plurals }}]
  verbs: [{{ $verbs }}]
{{- end }}
{{- end -}}

{{/* A process's rights over cluster-scoped objects. Takes (list $ component). */}}
{{- define "valuesguard.clusterRules" -}}
{{- $ := first . -}}
{{- $policies := ($.Files.Get "generated/resources.yaml" | fromYaml).policies -}}
- apiGroups: [valuesguard.dev]
  resources: [{{ join ", " $policies }}]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
{{- if eq (last .) "controller" }}
- apiGroups: [valuesguard.dev]
  resources: [{{ join "/status, " $policies }}/status]
  verbs: [patch]
{{- if ($.Values.renderer).enabled }}
- apiGroups: [valuesguard.dev]
  resources: [chartprofiles]
  verbs: [create, update, patch, delete]
{{- $services := list }}
{{- range include "valuesguard.chartOrigins" $ | fromJsonArray }}{{ $services = append $services .service }}{{ end }}
{{- if and $.Values.hostNetwork.enabled (compact $services) }}
{{- /* A node cannot resolve a Service's name. Not a Role, since the Service's namespace may not exist yet. */}}
- apiGroups: [""]
  resources: [services]
  resourceNames: {{ compact $services | uniq | toJson }}
  verbs: [get]
{{- end }}
{{- end }}
{{- else if eq $.Values.certificates.mode "selfManaged" }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ include "valuesguard.name" $ }}]
  verbs: [get, list, watch, patch]
{{- end }}
{{- end -}}

{{/* What a process does with ConfigMaps and Secrets. Takes (list $ component). */}}
{{- define "valuesguard.sourceVerbs" -}}
[get{{ if eq (last .) "controller" }}, list, watch{{ else if ((first .).Values.releaseGate).enabled }}, list{{ end }}]
{{- end -}}

{{/* A process's rights in each of secretNamespaces. Takes (list $ component). */}}
{{- define "valuesguard.secretRules" -}}
- apiGroups: [""]
  resources: [secrets]
  verbs: {{ include "valuesguard.sourceVerbs" . }}
{{- end -}}

{{/* A process's rights in the namespaces that it governs. Takes (list $ component). */}}
{{- define "valuesguard.governedRules" -}}
{{- $ := first . -}}
{{- $controller := eq (last .) "controller" -}}
{{- $gate := ($.Values.releaseGate).enabled -}}
{{- $resources := include "valuesguard.resources" $ | fromJson -}}
{{ include "valuesguard.resourceRules" (list (concat $resources.releases $resources.chartSources) "get, list, watch") | trim }}
- apiGroups: [valuesguard.dev]
  resources: [valuesoverlays]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps{{ if and $.Values.readSecrets (not $.Values.secretNamespaces) }}, secrets{{ end }}]
  verbs: {{ include "valuesguard.sourceVerbs" . }}
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch{{ if or $controller $gate }}, list{{ end }}]
{{- if $controller }}
{{ include "valuesguard.resourceRules" (list (concat $resources.releases $resources.movableSources) "patch") | trim }}
- apiGroups: [valuesguard.dev]
  resources: [valuesoverlays/status]
  verbs: [patch]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, watch]
- apiGroups: [openreports.io]
  resources: [reports]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [wgpolicyk8s.io]
  resources: [policyreports]
  verbs: [list, watch, create, patch, delete]
{{- if $.Values.controller.jobLogs }}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
{{- end }}
{{- end }}
{{- end -}}

{{/* A process's rights in our own namespace. RBAC cannot limit a create by name. Takes (list $ component). */}}
{{- define "valuesguard.ownRules" -}}
{{- $ := first . -}}
{{- if $.Values.watchNamespaces }}
{{- /* A policy's vars need a place that no team writes to. */}}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get{{ if eq (last .) "controller" }}, list, watch{{ end }}]
{{- end }}
{{- if eq (last .) "controller" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "valuesguard.name" $ }}]
  verbs: [get, update]
{{- else if eq $.Values.certificates.mode "selfManaged" }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "valuesguard.tlsSecret" $ }}]
  verbs: [get, update]
{{- end -}}
{{- end -}}

{{/* Takes {root, kind, suffix, rules}, and for a Role its namespace. */}}
{{- define "valuesguard.role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  {{- include "valuesguard.clusterMetadata" (list .root .suffix) | nindent 2 }}
  {{- if eq .kind "Role" }}
  namespace: {{ quote .namespace }}
  {{- end }}
rules:
  {{- .rules | nindent 2 }}
{{- end -}}

{{/* Binds a role to a process. Takes {root, component, kind, suffix, namespace}; with no namespace, everywhere. */}}
{{- define "valuesguard.binding" }}
{{- $name := include "valuesguard.name" .root }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  {{- include "valuesguard.clusterMetadata" (list .root .suffix) | nindent 2 }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ $name }}{{ .suffix }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}-{{ .component }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end -}}
