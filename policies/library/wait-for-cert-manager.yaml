# Flux installs these releases only once cert-manager is ready.
# Never label a namespace whose releases cert-manager itself needs, such as the CNI's: they would wait for each other.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: wait-for-cert-manager
spec:
  match:
    - kinds: [HelmRelease]
      namespaceSelector:
        matchLabels: {needs-cert-manager: "true"}
  object:
    ensure:
      - path: dependsOn
        key: name
        items:
          - {name: cert-manager, namespace: cert-manager}
