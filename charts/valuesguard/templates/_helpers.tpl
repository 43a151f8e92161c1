{{- define "valuesguard.name" -}}
{{- $release := ternary .Release.Name (printf "%s-valuesguard" .Release.Name) (contains "valuesguard" .Release.Name) -}}
{{- /* 52 leaves room for "-controller" in a Service's name. */ -}}
{{- .Values.fullnameOverride | default $release | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "valuesguard.instanceLabels" -}}
app.kubernetes.io/name: valuesguard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "valuesguard.labels" -}}
{{ include "valuesguard.instanceLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end -}}

{{/* Takes (list $ component). */}}
{{- define "valuesguard.selectorLabels" -}}
{{ include "valuesguard.instanceLabels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* The metadata of an object in the release's namespace. Takes (list $ suffix). */}}
{{- define "valuesguard.metadata" -}}
{{ include "valuesguard.clusterMetadata" . }}
namespace: {{ (first .).Release.Namespace | quote }}
{{- end -}}

{{- define "valuesguard.clusterMetadata" -}}
name: {{ include "valuesguard.name" (first .) }}{{ last . }}
labels:
  {{- include "valuesguard.labels" (first .) | nindent 2 }}
{{- end -}}

{{- define "valuesguard.image" -}}
{{- $image := .Values.image -}}
{{- with .Values.global.imageRegistry | default $image.registry }}{{ trimSuffix "/" . }}/{{ end -}}
{{ $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{- define "valuesguard.tlsSecret" -}}
{{- $certificates := .Values.certificates -}}
{{- if eq $certificates.mode "secret" -}}
{{ required "certificates.mode is secret, so set certificates.secretName" $certificates.secretName }}
{{- else -}}
{{- /* cert-manager gets a Secret of its own, so that a change of mode never finds the other's. */ -}}
{{ include "valuesguard.name" . }}-{{ ternary "tls" "serving" (eq $certificates.mode "selfManaged") }}
{{- end -}}
{{- end -}}

{{/* As JSON: generated/resources.yaml, without the items of the adapters that are off. */}}
{{- define "valuesguard.resources" -}}
{{- $on := .Values.adapters | default dict -}}
{{- $resources := .Files.Get "generated/resources.yaml" | fromYaml -}}
{{- range $key, $items := omit $resources "policies" "kindConditions" -}}
  {{- $kept := list -}}
  {{- range $items }}{{ if or (not .adapter) (get $on (toString .adapter)) }}{{ $kept = append $kept . }}{{ end }}{{ end -}}
  {{- $_ := set $resources $key $kept -}}
{{- end -}}
{{ toJson $resources }}
{{- end -}}
