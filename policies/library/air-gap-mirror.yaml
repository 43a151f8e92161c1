# Every image comes from one registry, under the name of the registry that it came from.
# Replace registry.example.com and the pull secret's name.
apiVersion: valuesguard.dev/v1alpha1
kind: RegistryMirror
metadata:
  name: air-gap-mirror
spec:
  protect: true
  action: Deny
  learn: true
  mirrors:
    - from: "*"
      to: registry.example.com/{registry}
  imagePullSecrets: [mirror-credentials]
