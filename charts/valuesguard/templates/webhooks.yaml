{{- if .Values.webhook.enabled }}
{{- $resources := include "valuesguard.resources" . | fromJson }}
{{- $overlays := dict "group" "valuesguard.dev" "versions" (list "v1alpha1") "plural" "valuesoverlays" }}
{{- $guarded := prepend $resources.chartSources (dict "group" "" "versions" (list "v1") "plural" "configmaps") }}
{{- if .Values.readSecrets }}
{{- $guarded = append $guarded (dict "group" "" "versions" (list "v1") "plural" "secrets") }}
{{- end }}
{{- $timeout := int .Values.webhook.timeoutSeconds }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "valuesguard.configurationMetadata" . | nindent 2 }}
webhooks:
  # The only entry that fails closed. It is called only when something that an adapter reads has changed.
  - name: releases.valuesguard.dev
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: {{ $timeout }}
    {{- include "valuesguard.entry" (list . "/validate") | nindent 4 }}
    {{- include "valuesguard.namespaceSelector" . | nindent 4 }}
    rules:
      {{- include "valuesguard.writeRules" (append $resources.releases $overlays) | trim | nindent 6 }}
    matchConditions:
      {{- with include "valuesguard.notOwnRelease" . }}{{ trim . | nindent 6 }}{{ end }}
      - name: does-not-install-us
        expression: >-
          !({{ include "valuesguard.installsUs" . | indent 10 | trim }})
      - name: valuesguard.dev/valuesoverlays-changed
        expression: >-
          request.resource.group != 'valuesguard.dev' || request.operation != 'UPDATE' ||
          oldObject.?spec != object.?spec
      {{- range $resources.changeConditions }}
      - name: {{ .name }}
        expression: |-
          {{- .expression | nindent 10 }}
      {{- end }}
  # The release that installs us can be repaired while we are down.
  - name: own-release.valuesguard.dev
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: {{ $timeout }}
    {{- include "valuesguard.entry" (list . "/validate") | nindent 4 }}
    {{- include "valuesguard.namespaceSelector" . | nindent 4 }}
    rules:
      {{- include "valuesguard.writeRules" $resources.releases | trim | nindent 6 }}
    matchConditions:
      {{- with include "valuesguard.notOwnRelease" . }}{{ trim . | nindent 6 }}{{ end }}
      - name: installs-us
        expression: >-
          {{- include "valuesguard.installsUs" . | nindent 10 }}
  # The guard: a write to something that a release uses is a change to that release.
  - name: sources.valuesguard.dev
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 2
    {{- include "valuesguard.entry" (list . "/validate") | nindent 4 }}
    {{- include "valuesguard.namespaceSelector" . | nindent 4 }}
    rules:
      {{- include "valuesguard.writeRules" $guarded | trim | nindent 6 }}
    matchConditions:
      {{- with include "valuesguard.onlyReadableSecrets" . }}{{ trim . | nindent 6 }}{{ end }}
      - name: not-a-helm-release-secret
        expression: request.resource.resource != 'secrets' || object.?type.orValue('') != 'helm.sh/release.v1'
      {{- if (.Values.releaseGate).enabled }}
      # The gate's entries bring these to the guard too.
      - name: not-for-the-gate
        expression: request.resource.group != '' || object.metadata.?labels[?'owner'].orValue('') != 'helm'
      {{- end }}
      - name: content-changed
        expression: >-
          request.operation != 'UPDATE' || ['data', 'binaryData', 'spec'].exists(k, oldObject[?k] != object[?k])
  {{- if (.Values.releaseGate).enabled }}
  {{- $closed := eq .Values.releaseGate.failurePolicy "Fail" }}
  # The release gate: Helm stores a revision's record before it applies anything.
  - name: gate.valuesguard.dev
    failurePolicy: {{ ternary "Fail" "Ignore" $closed }}
    {{- include "valuesguard.gateEntry" . | nindent 4 }}
      {{- if $closed }}
      - name: may-wait
        expression: >-
          {{- include "valuesguard.gateMayWait" . | nindent 10 }}
  # What must pass while we are down.
  - name: open-gate.valuesguard.dev
    failurePolicy: Ignore
    {{- include "valuesguard.gateEntry" . | nindent 4 }}
      - name: may-not-wait
        expression: >-
          !({{ include "valuesguard.gateMayWait" . | indent 10 | trim }})
      {{- end }}
  {{- end }}
  # Fails open, so that policies can be installed with the chart and mended while we are down.
  - name: policies.valuesguard.dev
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: {{ min $timeout 5 }}
    {{- include "valuesguard.entry" (list . "/validate") | nindent 4 }}
    {{- with .Values.policySelector }}
    objectSelector:
      matchLabels:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    rules:
      - apiGroups: [valuesguard.dev]
        apiVersions: [v1alpha1]
        resources: [{{ join ", " $resources.policies }}]
        operations: [CREATE, UPDATE, DELETE]
        scope: Cluster
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "valuesguard.configurationMetadata" . | nindent 2 }}
webhooks:
  # Also called for a write that changes nothing, which is how the controller re-admits a release.
  - name: releases.valuesguard.dev
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: {{ min $timeout 5 }}
    {{- include "valuesguard.entry" (list . "/mutate") | nindent 4 }}
    {{- include "valuesguard.namespaceSelector" . | nindent 4 }}
    rules:
      {{- include "valuesguard.writeRules" (concat $resources.releases $resources.movableSources) | trim | nindent 6 }}
    matchConditions:
      {{- with include "valuesguard.notOwnRelease" . }}{{ trim . | nindent 6 }}{{ end }}
      {{- range $resources.mutationConditions }}
      - name: {{ .name }}
        expression: |-
          {{- .expression | nindent 10 }}
      {{- end }}
  {{- if .Values.webhook.pods.enabled }}
  {{- $selector := .Values.webhook.pods.namespaceSelector }}
  - name: pods.valuesguard.dev
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 2
    {{- include "valuesguard.entry" (list . "/mutate") | nindent 4 }}
    {{- include "valuesguard.namespaceSelector" . | nindent 4 }}
        {{- with $selector.matchExpressions }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $selector.matchLabels }}
      matchLabels:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/ephemeralcontainers]
        operations: [UPDATE]
        scope: Namespaced
    matchConditions:
      - name: not-our-pod
        expression: >-
          request.namespace != '{{ .Release.Namespace }}' ||
          object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') != 'valuesguard'
      # The kubelet runs a static pod from its file; the object is only a copy.
      - name: not-a-static-pod
        expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
  {{- end }}
{{- end }}
