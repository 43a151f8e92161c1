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

{{/* Takes a list of {group, versions, plural, scope}. */}}
{{- define "valuesguard.writeRules" -}}
{{- range . }}
- apiGroups: [{{ .group | quote }}]
  apiVersions: [{{ join ", " .versions }}]
  resources: [{{ .plural }}]
  operations: [CREATE, UPDATE]
  scope: {{ .scope | default "Namespaced" }}
{{- end }}
{{- end -}}

{{/* A match condition that skips the objects of the release named in ownRelease. */}}
{{- define "valuesguard.notOwnRelease" -}}
{{- with .Values.ownRelease }}
{{- $kinds := ($.Files.Get "generated/resources.yaml" | fromYaml).kindConditions }}
- name: not-own-release
  expression: >-
    !(request.?namespace.orValue('') == '{{ .namespace }}' && request.?name.orValue('') == '{{ .name }}' &&
    ({{ get $kinds .kind }}))
{{- end }}
{{- end -}}

{{/* A review carries the whole object, so RBAC alone would not keep other namespaces' Secrets from us. */}}
{{- define "valuesguard.onlyReadableSecrets" -}}
{{- with .Values.secretNamespaces }}
- name: not-an-unreadable-secret
  expression: >-
    request.resource.resource != 'secrets' || request.namespace in {{ toJson . }}
{{- end }}
{{- end -}}

{{/*
CEL: an update of an object that installs this Helm release, in this cluster, before and after.
Anyone can write such an object, so it is still judged. It only fails open.
*/}}
{{- define "valuesguard.installsUs" -}}
{{- $terms := list -}}
{{- range (include "valuesguard.resources" . | fromJson).installsConditions }}{{ $terms = append $terms .expression }}{{ end -}}
{{ join " ||\n" $terms | replace "<name>" .Release.Name | replace "<namespace>" .Release.Namespace }}
{{- end -}}

{{/* An entry for Helm's records, up to its first match conditions. A controller may keep ours in its own namespace. */}}
{{- define "valuesguard.gateEntry" -}}
sideEffects: NoneOnDryRun
timeoutSeconds: {{ int .Values.webhook.timeoutSeconds }}
{{ include "valuesguard.entry" (list . "/validate") }}
{{ include "valuesguard.namespaceSelector" . }}
objectSelector:
  matchLabels: {owner: helm}
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [secrets, configmaps]
    operations: [CREATE, UPDATE]
    scope: Namespaced
matchConditions:
  {{- with include "valuesguard.onlyReadableSecrets" . }}{{ trim . | nindent 2 }}{{ end }}
  - name: not-own-release
    expression: >-
      !(request.namespace in {{ list .Release.Namespace (.Values.ownRelease).namespace | compact | uniq | toJson }} &&
      object.metadata.?labels[?'name'].orValue('') == '{{ .Release.Name }}')
  - name: content-changed
    expression: >-
      request.operation != 'UPDATE' || ['data', 'binaryData'].exists(k, oldObject[?k] != object[?k]) ||
      ['owner', 'name'].exists(k, oldObject.metadata.?labels[?k] != object.metadata.?labels[?k])
{{- end -}}

{{/*
CEL: a write that can wait until we are back. An update may be an uninstall, a release with our name may be the one that
installs us, and k3s boots through the Helm jobs of kube-system.
*/}}
{{- define "valuesguard.gateMayWait" -}}
request.operation == 'CREATE' &&
object.metadata.?labels[?'status'].orValue('') != 'pending-rollback' &&
object.metadata.?labels[?'name'].orValue('') != '{{ .Release.Name }}' &&
!request.userInfo.username.startsWith('system:serviceaccount:kube-system:helm-')
{{- end -}}
