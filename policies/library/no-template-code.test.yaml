apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: no-template-code
spec:
  policies: [no-template-code.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: plain text and JSON pass
      values: {ui: {message: "Hello, ${USER}"}, config: '{"a": {"b": 1}}'}
      expect: {allowed: true, findings: []}
    - name: template code is refused at any depth
      values: {extraEnvs: [{name: RELEASE, value: "{{ .Release.Name }}"}]}
      expect:
        allowed: false
        findings: [{rule: validate, path: "extraEnvs[0].value"}]
    - name: and in keys
      values: {podAnnotations: {"{{ now }}": a}}
      expect:
        allowed: false
        findings: [{rule: validate}]
