{{/* The pod template of either process. Takes {root, component, args, scheme}. */}}
{{- define "valuesguard.pod" -}}
{{- $ := .root -}}
{{- $component := .component -}}
{{- $values := get $.Values $component -}}
{{- $name := include "valuesguard.name" $ -}}
{{- $selector := include "valuesguard.selectorLabels" (list $ $component) | fromYaml -}}
{{- $onHost := $.Values.hostNetwork.enabled -}}
{{- $address := $.Values.listenAddress | default (ternary "127.0.0.1" "$(POD_IP)" $onHost) -}}
{{- $mountsCertificate := and (eq $component "webhook") (ne $.Values.certificates.mode "selfManaged") -}}
{{- $renders := and (eq $component "controller") ($.Values.renderer).enabled -}}
{{- $annotations := deepCopy $values.podAnnotations -}}
{{- with $.Values.policyFile }}{{ $_ := set $annotations "valuesguard.dev/policy-file-checksum" (sha256sum .) }}{{ end -}}
metadata:
  labels:
    {{- merge (include "valuesguard.labels" $ | fromYaml) $selector $values.podLabels | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ $name }}-{{ $component }}
  {{- if $renders }}
  automountServiceAccountToken: false
  {{- end }}
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ add $.Values.webhook.drainSeconds 30 }}
  {{- if $onHost }}
  hostNetwork: true
  dnsPolicy: Default
  {{- end }}
  {{- with $values.priorityClassName | default (ternary "system-cluster-critical" "" $onHost) }}
  priorityClassName: {{ . }}
  {{- end }}
  {{- with $.Values.global.imagePullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ if kindIs "map" . }}{{ quote .name }}{{ else }}{{ quote . }}{{ end }}
    {{- end }}
  {{- end }}
  {{- with $.Values.podSecurityContext }}
  securityContext:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- include "valuesguard.placement" (list $ $component) | nindent 2 }}
  containers:
    - name: {{ $component }}
      image: {{ include "valuesguard.image" $ | quote }}
      imagePullPolicy: {{ $.Values.image.pullPolicy }}
      args:
        {{- range .args }}
        - {{ . }}
        {{- end }}
        - --name={{ $name }}
        - --namespace={{ $.Release.Namespace }}
        - {{ printf "--host=%s" $address | quote }}
        - --port={{ int $values.port }}
        - --log-level={{ $.Values.logLevel }}
        {{- with $.Values.watchNamespaces }}
        - --watch-namespaces={{ join "," . }}
        {{- end }}
        {{- with $.Values.secretNamespaces }}
        - --secret-namespaces={{ join "," . }}
        {{- end }}
        {{- $adapters := list }}
        {{- range $adapter, $on := $.Values.adapters }}{{ if $on }}{{ $adapters = append $adapters $adapter }}{{ end }}{{ end }}
        {{- with $adapters }}
        - --adapters={{ join "," . }}
        {{- end }}
        {{- with $.Values.policySelector }}
        {{- $terms := list }}
        {{- range $key, $value := . }}{{ $terms = append $terms (printf "%s=%s" $key $value) }}{{ end }}
        - --policy-selector={{ join "," $terms }}
        {{- end }}
        {{- if $.Values.policyFile }}
        - --policies=/etc/valuesguard/policies/policies.yaml
        {{- end }}
      env:
        - name: POD_IP
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: status.podIP}
        {{- if $onHost }}
        {{- /* Without kube-proxy or a CNI, nothing answers on the API server's cluster IP. */}}
        - {name: KUBERNETES_SERVICE_HOST, value: 127.0.0.1}
        - {name: KUBERNETES_SERVICE_PORT, value: "{{ int $.Values.hostNetwork.apiServerPort }}"}
        {{- end }}
        {{- with $values.extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}
      ports:
        - name: {{ lower .scheme }}
          containerPort: {{ int $values.port }}
          protocol: TCP
      {{- $probe := dict "port" (lower .scheme) "scheme" .scheme }}
      {{- if eq $address "127.0.0.1" }}{{ $_ := set $probe "host" $address }}{{ end }}
      startupProbe:
        httpGet: {{ merge (dict "path" "/healthz") $probe | toJson }}
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 150
      readinessProbe:
        httpGet: {{ merge (dict "path" "/readyz") $probe | toJson }}
        periodSeconds: 5
        timeoutSeconds: 4
        failureThreshold: 2
      livenessProbe:
        httpGet: {{ merge (dict "path" "/healthz") $probe | toJson }}
        periodSeconds: 15
        timeoutSeconds: 10
        failureThreshold: 4
      {{- with $values.resources }}
      resources:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $.Values.securityContext }}
      securityContext:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- if or $mountsCertificate $.Values.policyFile $renders }}
      volumeMounts:
        {{- if $mountsCertificate }}
        - {name: tls, mountPath: /etc/valuesguard/tls, readOnly: true}
        {{- end }}
        {{- if $.Values.policyFile }}
        - {name: policies, mountPath: /etc/valuesguard/policies, readOnly: true}
        {{- end }}
        {{- if $renders }}
        {{- include "valuesguard.mountsBesideRenderer" $ | nindent 8 }}
    {{- include "valuesguard.rendererContainer" $ | nindent 4 }}
        {{- end }}
  volumes:
    {{- if $mountsCertificate }}
    - name: tls
      secret:
        secretName: {{ include "valuesguard.tlsSecret" $ | quote }}
    {{- end }}
    {{- if $.Values.policyFile }}
    - name: policies
      configMap:
        name: {{ $name }}-policies
    {{- end }}
    {{- if $renders }}
    {{- include "valuesguard.rendererVolumes" $ | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end -}}

{{/* Where a process may run. Takes (list $ component). */}}
{{- define "valuesguard.placement" -}}
{{- $ := first . -}}
{{- $values := get $.Values (last .) -}}
{{- $affinity := deepCopy $values.affinity -}}
{{- $tolerations := $values.tolerations -}}
{{- $spread := deepCopy $values.topologySpreadConstraints -}}
{{- if $.Values.hostNetwork.enabled -}}
  {{- $server := dict "matchExpressions" (list (dict "key" "node-role.kubernetes.io/control-plane" "operator" "Exists")) -}}
  {{- $_ := merge $affinity (dict "nodeAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" (list $server)))) -}}
  {{- if eq (last .) "webhook" -}}
    {{- $tolerations = append $tolerations (dict "operator" "Exists") -}}
  {{- else -}}
    {{- /* Not every NoExecute taint: the controller must still leave an unreachable node. */ -}}
    {{- $tolerations = append $tolerations (dict "operator" "Exists" "effect" "NoSchedule") -}}
    {{- range list "node.kubernetes.io/not-ready" "node-role.kubernetes.io/etcd" "CriticalAddonsOnly" -}}
      {{- $tolerations = append $tolerations (dict "key" . "operator" "Exists") -}}
    {{- end -}}
  {{- end -}}
{{- else if not $spread -}}
  {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" -}}
    {{- $spread = append $spread (dict "topologyKey" . "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway") -}}
  {{- end -}}
{{- end -}}
{{- $pods := dict "matchLabels" (include "valuesguard.selectorLabels" . | fromYaml) -}}
{{- range $spread }}{{ $_ := set . "labelSelector" (.labelSelector | default $pods) }}{{ end -}}
{{- $placement := dict -}}
{{- range $key, $value := dict "nodeSelector" $values.nodeSelector "affinity" $affinity "tolerations" $tolerations "topologySpreadConstraints" $spread -}}
  {{- if $value }}{{ $_ := set $placement $key $value }}{{ end -}}
{{- end -}}
{{ toYaml $placement }}
{{- end -}}
