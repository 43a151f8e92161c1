{{- if and .Values.webhook.enabled (eq .Values.certificates.mode "certManager") }}
{{- $name := include "valuesguard.name" . }}
{{- if not .Values.certificates.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "valuesguard.metadata" (list . "-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
# A long-lived CA, so that a new leaf needs no new caBundle.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "valuesguard.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "valuesguard.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "valuesguard.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ include "valuesguard.tlsSecret" . }}
  dnsNames:
    - {{ $name }}.{{ .Release.Namespace }}.svc
  {{- if .Values.hostNetwork.enabled }}
  ipAddresses: [127.0.0.1]
  {{- end }}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- .Values.certificates.issuerRef | default (dict "kind" "Issuer" "name" (print $name "-ca")) | toYaml | nindent 4 }}
{{- end }}
