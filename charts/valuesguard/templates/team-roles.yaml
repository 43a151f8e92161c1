{{/* What a command needs to know where policies apply, and to find the baked ones. */}}
{{- define "valuesguard.commandRules" -}}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [list]
- apiGroups: [apps]
  resources: [deployments, daemonsets]
  resourceNames: [{{ include "valuesguard.name" . }}-webhook, {{ include "valuesguard.name" . }}-controller]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ include "valuesguard.name" . }}-policies]
  verbs: [get]
{{- end -}}
{{- if .Values.teamRoles.create }}
{{- $policies := join ", " (.Files.Get "generated/resources.yaml" | fromYaml).policies }}
---
# What a team reads in its own namespace to see why a release is in violation.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "valuesguard.clusterMetadata" (list . "-viewer") | nindent 2 }}
    {{- if .Values.teamRoles.aggregateToView }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [valuesguard.dev]
    resources: [valuesoverlays]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [openreports.io]
    resources: [reports]
    verbs: [get, list, watch]
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports]
    verbs: [get, list, watch]
---
# Never aggregated: an overlay changes a release, which a namespace's editors may have no right to do.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "valuesguard.clusterMetadata" (list . "-overlay-editor") | nindent 2 }}
rules:
  - apiGroups: [valuesguard.dev]
    resources: [valuesoverlays]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "valuesguard.clusterMetadata" (list . "-policy-viewer") | nindent 2 }}
rules:
  - apiGroups: [valuesguard.dev]
    resources: [{{ $policies }}]
    verbs: [get, list, watch]
  {{- include "valuesguard.commandRules" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "valuesguard.clusterMetadata" (list . "-policy-editor") | nindent 2 }}
rules:
  - apiGroups: [valuesguard.dev]
    resources: [{{ $policies }}]
    verbs: [get, list, watch, create, update, patch, delete]
  {{- include "valuesguard.commandRules" . | nindent 2 }}
{{- end }}
