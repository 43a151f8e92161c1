# One of each: a value to fall back on, a value to hold, a path to keep out of, and a limit.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: podinfo-base
spec:
  match:
    - charts: [podinfo]
  defaults:
    replicaCount: 2
  enforce:
    securityContext:
      allowPrivilegeEscalation: false
  lock: [service.hostPort]
  validate:
    - path: replicaCount
      schema: {type: integer, maximum: 5}
  message: Ask the platform team.
