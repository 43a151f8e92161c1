# The rules on rendered objects need charts. To try them on yours, add cases and run `valuesguard test --charts FOLDER`.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: contained-tenants
spec:
  policies: [contained-tenants.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: Flux skips crds/ and tests, and never reinstalls
      expect:
        allowed: true
        spec:
          install: {crds: Skip}
          upgrade: {crds: Skip, remediation: {strategy: rollback}}
          test: {enable: false}
    - name: applying crds/ is refused
      release: {spec: {upgrade: {crds: CreateReplace}}}
      expect:
        allowed: false
        findings: [{rule: enforce, policy: contained-tenants-flux}]
    - name: test hooks are refused
      release: {spec: {test: {enable: true}}}
      expect:
        allowed: false
        findings: [{rule: enforce, policy: contained-tenants-flux}]
    - name: uninstalling after a failed upgrade is refused
      release: {spec: {upgrade: {remediation: {retries: 3, strategy: uninstall}}}}
      expect:
        allowed: false
        findings: [{rule: enforce, policy: contained-tenants-flux}]
    - name: keeping the records in another namespace is refused
      release: {spec: {storageNamespace: valuesguard}}
      expect:
        allowed: false
        findings: [{rule: lock, policy: contained-tenants-flux, path: spec.storageNamespace}]
    - name: installing into another namespace is refused
      release: {spec: {targetNamespace: kube-system}}
      expect:
        allowed: false
        findings: [{rule: lock, policy: contained-tenants-flux, path: spec.targetNamespace}]
    - name: k3s never reinstalls
      release: {kind: HelmChart, spec: {failurePolicy: reinstall}}
      expect:
        allowed: true
        spec: {failurePolicy: abort}
    - name: the platform's releases are left alone
      release: {namespace: flux-system, spec: {test: {enable: true}}}
      expect: {allowed: true, findings: []}
