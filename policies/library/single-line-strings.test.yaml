apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: single-line-strings
spec:
  policies: [single-line-strings.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: single lines pass
      values: {image: {tag: 6.14.1}, ui: {message: 'C:\new'}}
      expect: {allowed: true, findings: []}
    - name: a newline is refused
      values: {priorityClassName: "low\n      hostNetwork: true"}
      expect:
        allowed: false
        findings: [{rule: validate, path: priorityClassName}]
    - name: so is any other line break, at any depth
      values: {extraArgs: ["a\rb", "a\u2028b"]}
      expect:
        allowed: false
        findings: [{path: "extraArgs[0]"}, {path: "extraArgs[1]"}]
    - name: and one in a key
      values: {podAnnotations: {"a\nb": c}}
      expect:
        allowed: false
        findings: [{rule: validate}]
