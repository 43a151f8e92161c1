apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: no-plain-text-secrets
spec:
  policies: [no-plain-text-secrets.yaml]
  release: {chart: postgresql, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: an existing Secret and an empty password pass
      values: {auth: {existingSecret: db, password: ""}}
      expect: {allowed: true, findings: []}
    - name: a password from a Secret passes
      release: {spec: {valuesFrom: [{kind: Secret, name: db}]}}
      objects:
        - apiVersion: v1
          kind: Secret
          metadata: {name: db, namespace: shop}
          stringData: {values.yaml: "auth: {password: open-sesame}"}
      expect: {allowed: true, findings: []}
    - name: a password in the release is refused
      values: {auth: {postgresPassword: open-sesame}}
      expect:
        allowed: false
        findings: [{rule: secretOnly, path: auth.postgresPassword}]
    - name: and in a ConfigMap
      release: {spec: {valuesFrom: [{kind: ConfigMap, name: db}]}}
      objects:
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: db, namespace: shop}
          data: {values.yaml: "auth: {password: open-sesame}"}
      expect:
        allowed: false
        findings: [{rule: secretOnly, source: ConfigMap/db}]
