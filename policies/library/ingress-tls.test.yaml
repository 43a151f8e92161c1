apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: ingress-tls
spec:
  policies: [ingress-tls.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: an ingress that is off passes
      values: {ingress: {enabled: false}, networkPolicy: {ingress: [{}]}}
      expect: {allowed: true, findings: []}
    - name: a list of certificates or a switch passes
      values: {ingress: {enabled: true, tls: [{secretName: web}]}, admin: {ingress: {enabled: true, tls: true}}}
      expect: {allowed: true, findings: []}
    - name: an ingress with no tls is refused
      values: {ingress: {enabled: true}}
      expect:
        allowed: false
        findings: [{rule: validate, path: ingress}]
    - name: an empty list is refused at any depth
      values: {admin: {ingress: {enabled: true, tls: []}}}
      expect:
        allowed: false
        findings: [{rule: validate, path: admin.ingress}]
    - name: the text "false" turns an ingress on, as it does in a template
      values: {ingress: {enabled: "false"}}
      expect:
        allowed: false
        findings: [{rule: validate, path: ingress}]
    - name: a tls map that is switched off is refused
      values: {ingress: {enabled: true, tls: {enabled: false, secretName: web}}}
      expect:
        allowed: false
        findings: [{rule: validate, path: ingress}]
    - name: a tls map that is switched on passes
      values: {ingress: {enabled: true, tls: {enabled: true}}}
      expect: {allowed: true, findings: []}
