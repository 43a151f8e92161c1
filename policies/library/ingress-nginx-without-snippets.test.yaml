apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: ingress-nginx-without-snippets
spec:
  policies: [ingress-nginx-without-snippets.yaml]
  release: {chart: ingress-nginx}
  cases:
    - name: ordinary settings pass
      values: {controller: {config: {use-gzip: true, allow-snippet-annotations: "false"}}}
      expect:
        allowed: true
        findings: []
        values: {controller: {allowSnippetAnnotations: false, enableAnnotationValidations: true}}
    - name: the chart's switch is refused
      values: {controller: {allowSnippetAnnotations: true}}
      expect:
        allowed: false
        findings: [{rule: enforce, path: controller.allowSnippetAnnotations}]
    - name: so is the same switch in the controller's own configuration
      values: {controller: {config: {allow-snippet-annotations: "true", annotations-risk-level: Critical}}}
      expect:
        allowed: false
        findings:
          - {rule: validate, path: controller.config.allow-snippet-annotations}
          - {rule: validate, path: controller.config.annotations-risk-level}
    - name: so is a global snippet
      values: {controller: {config: {server-snippet: "return 200;"}}}
      expect:
        allowed: false
        findings: [{rule: validate, path: controller.config.server-snippet}]
    - name: so is another ConfigMap
      values: {controller: {extraArgs: {configmap: apps/mine}}}
      expect:
        allowed: false
        findings: [{rule: lock, path: controller.extraArgs.configmap}]
