apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: wait-for-cert-manager
spec:
  policies: [wait-for-cert-manager.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {needs-cert-manager: "true"}}}
    - {apiVersion: v1, kind: Namespace, metadata: {name: cert-manager, labels: {needs-cert-manager: "true"}}}
  cases:
    - name: the dependency joins the team's own
      release: {spec: {dependsOn: [{name: db}]}}
      expect:
        allowed: true
        findings: []
        spec: {dependsOn: [{name: db}, {name: cert-manager, namespace: cert-manager}]}
    - name: it is not added twice
      release: {spec: {dependsOn: [{name: cert-manager, namespace: cert-manager}, {name: db}]}}
      expect:
        allowed: true
        spec: {dependsOn: [{name: cert-manager, namespace: cert-manager}, {name: db}]}
    - name: cert-manager does not wait for itself
      release: {name: cert-manager, namespace: cert-manager, chart: cert-manager, spec: {dependsOn: [{name: cni}]}}
      expect:
        allowed: true
        spec: {dependsOn: [{name: cni}]}
