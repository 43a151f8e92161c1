{{/* The renderer runs tenants' charts. It shares one folder with the controller, which holds only its socket. */}}
{{- define "valuesguard.rendererContainer" -}}
{{- $values := .Values.renderer -}}
- name: renderer
  image: {{ include "valuesguard.image" . | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  args:
    - renderer
    - --socket=/run/valuesguard/renderer.sock
    - --helm-seconds={{ int $values.helmSeconds }}
    - --job-seconds={{ int $values.jobSeconds }}
    - --log-level={{ .Values.logLevel }}
  resources:
    {{- toYaml $values.resources | nindent 4 }}
  {{- with .Values.securityContext }}
  securityContext:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  volumeMounts:
    - {name: socket, mountPath: /run/valuesguard}
    - {name: scratch, mountPath: /tmp}
{{- end -}}

{{/* The controller's own mounts. Kubernetes would mount the token into every container, so we do it. */}}
{{- define "valuesguard.mountsBesideRenderer" -}}
- {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
- {name: socket, mountPath: /run/valuesguard, readOnly: true}
{{- if ((.Values.charts).credentials).secretName }}
- {name: chart-credentials, mountPath: /etc/valuesguard/charts, readOnly: true}
{{- end }}
{{- end -}}

{{- define "valuesguard.rendererVolumes" -}}
- name: token
  projected:
    sources:
      - serviceAccountToken: {path: token, expirationSeconds: 3607}
      - configMap:
          name: kube-root-ca.crt
          items: [{key: ca.crt, path: ca.crt}]
      - downwardAPI:
          items:
            - path: namespace
              fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
- name: socket
  emptyDir: {medium: Memory, sizeLimit: 1Mi}
- name: scratch
  emptyDir: {sizeLimit: {{ .Values.renderer.scratchSize }}}
{{- with ((.Values.charts).credentials).secretName }}
- name: chart-credentials
  secret:
    secretName: {{ quote . }}
    items: [{key: {{ quote $.Values.charts.credentials.key }}, path: credentials.yaml}]
{{- end }}
{{- end -}}

{{/* The origins that the controller calls, as a JSON list of {port, service, namespace}. Only a Service has the last two. */}}
{{- define "valuesguard.chartOrigins" -}}
{{- $origins := list -}}
{{- if and .Values.controller.enabled (.Values.renderer).enabled -}}
  {{- range (.Values.charts).origins -}}
    {{- $url := urlParse (lower .) -}}
    {{- $port := regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (ternary 80 443 (eq $url.scheme "http")) -}}
    {{- $isService := regexMatch "^[-a-z0-9]+[.][-a-z0-9]+[.]svc([.]cluster[.]local)?[.]?$" $url.hostname -}}
    {{- $labels := ternary (splitList "." $url.hostname) (list "" "") $isService -}}
    {{- $origins = append $origins (dict "port" (int $port) "service" (index $labels 0) "namespace" (index $labels 1)) -}}
  {{- end -}}
{{- end -}}
{{ uniq $origins | toJson }}
{{- end -}}
