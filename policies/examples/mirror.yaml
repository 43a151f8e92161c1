# ghcr.io/stefanprodan/podinfo becomes registry.example.com/ghcr.io/stefanprodan/podinfo.
apiVersion: valuesguard.dev/v1alpha1
kind: RegistryMirror
metadata:
  name: example-mirror
spec:
  match:
    - charts: [podinfo]
  learn: true
  mirrors:
    - from: "*"
      to: registry.example.com/{registry}
