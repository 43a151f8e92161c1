{{- define "valuesguard.configurationMetadata" -}}
{{ include "valuesguard.clusterMetadata" (list . "") }}
{{- if eq .Values.certificates.mode "certManager" }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "valuesguard.name" . }}
{{- end }}
{{- end -}}

{{/* What every entry has. Takes (list $ path). */}}
{{- define "valuesguard.entry" -}}
{{- $ := first . -}}
admissionReviewVersions: [v1]
matchPolicy: Equivalent
clientConfig:
  {{- if $.Values.hostNetwork.enabled }}
  url: https://127.0.0.1:{{ int $.Values.webhook.port }}{{ last . }}
  {{- else }}
  service:
    name: {{ include "valuesguard.name" $ }}
    namespace: {{ $.Release.Namespace | quote }}
    port: {{ int $.Values.webhook.servicePort }}
    path: {{ last . }}
  {{- end }}
  {{- if eq $.Values.certificates.mode "secret" }}
  caBundle: {{ required "certificates.mode is secret, so set certificates.caBundle" $.Values.certificates.caBundle | b64enc }}
  {{- end }}
{{- end -}}

{{/* The namespaces that we govern. kube-system stays governed even when we run there: packaged charts live in it. */}}
{{- define "valuesguard.namespaceExpressions" -}}
- {key: valuesguard.dev/bypass, operator: DoesNotExist}
{{- if ne .Release.Namespace "kube-system" }}
- {key: kubernetes.io/metadata.name, operator: NotIn, values: [{{ .Release.Namespace | quote }}]}
{{- end }}
{{- with .Values.watchNamespaces }}
- {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
{{- end }}
{{- end -}}

{{- define "valuesguard.namespaceSelector" -}}
namespaceSelector:
  matchExpressions:
    {{- include "valuesguard.namespaceExpressions" . | nindent 4 }}
{{- end -}}

{{/* Takes a list of {group, versions, plural}. */}}
{{- define "valuesguard.writeRules" -}}
{{- range . }}
- apiGroups: [{{ .group | quote }}]
  apiVersions: [{{ join ", " .versions }}]
  resources: [{{ .plural }}]
  operations: [CREATE, UPDATE]
  scope: Namespaced
{{- end }}
{{- end -}}

{{/* A match condition that skips the object named in ownRelease, and its HelmChartConfig. */}}
{{- define "valuesguard.notOwnRelease" -}}
{{- with .Values.ownRelease }}
{{- $resources := get (dict "HelmRelease" "['helmreleases']" "Application" "['applications']" "HelmChart" "['helmcharts', 'helmchartconfigs']") .kind }}
- name: not-own-release
  expression: >-
    !(request.?namespace.orValue('') == '{{ .namespace }}' && request.?name.orValue('') == '{{ .name }}' &&
    request.resource.group != 'source.toolkit.fluxcd.io' && request.resource.resource in {{ $resources }})
{{- end }}
{{- end -}}

{{/*
CEL: an update of an object that installs this Helm release, in this cluster, before and after.
Anyone can write such an object, so it is still judged. It only fails open.
*/}}
{{- define "valuesguard.installsUs" -}}
{{- $name := squote .Release.Name -}}
{{- $namespace := squote .Release.Namespace -}}
request.resource.resource == 'helmchartconfigs' ?
request.?namespace.orValue('') == 'kube-system' && request.?name.orValue('') == {{ $name }} :
request.operation == 'UPDATE' && [oldObject, object].all(r, [r.?spec.orValue({})].all(spec, type(spec) == map && (
request.resource.resource == 'helmcharts' && r.metadata.name == {{ $name }} &&
spec.?targetNamespace.orValue(r.metadata.namespace) == {{ $namespace }} ||
request.resource.resource == 'helmreleases' && !has(spec.kubeConfig) &&
spec.?targetNamespace.orValue(r.metadata.namespace) == {{ $namespace }} &&
spec.?releaseName.orValue((has(spec.targetNamespace) ? '{{ .Release.Namespace }}-' : '') + r.metadata.name) == {{ $name }} ||
request.resource.resource == 'applications' && spec.?destination.?namespace.orValue('') == {{ $namespace }} &&
(spec.destination.?server.orValue('') == 'https://kubernetes.default.svc' || spec.destination.?name.orValue('') == 'in-cluster') &&
(spec.?source.?helm.?releaseName.orValue(r.metadata.name) == {{ $name }} ||
size(spec.?sources.orValue([])) <= 16 && spec.?sources.orValue([]).exists(s, s.?helm.?releaseName.orValue('') == {{ $name }})))))
{{- end -}}
