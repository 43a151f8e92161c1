apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: flux-tenancy
spec:
  policies: [flux-tenancy.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: a release runs as its tenant
      expect:
        allowed: true
        findings: []
        spec: {serviceAccountName: blue}
    - name: another account is refused
      release: {spec: {serviceAccountName: helm-controller}}
      expect:
        allowed: false
        findings: [{rule: enforce, message: tenant blue}]
    - name: another cluster is refused
      release: {spec: {kubeConfig: {secretRef: {name: production}}}}
      expect:
        allowed: false
        findings: [{rule: lock}]
    - name: another namespace's source is refused
      release: {spec: {chart: {spec: {sourceRef: {kind: HelmRepository, name: private, namespace: green}}}}}
      expect:
        allowed: false
        findings: [{rule: lock}]
    - name: the platform's releases are left alone
      release: {namespace: flux-system, spec: {kubeConfig: {secretRef: {name: production}}}}
      expect: {allowed: true, findings: []}
