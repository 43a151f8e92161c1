# Refuses privileged containers and the host's network, processes, ports and files, under their Kubernetes names at
# any depth. It answers early and in the team's own terms; Pod Security admission remains the boundary.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: no-host-access
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  validate:
    - path: "**.privileged"
      schema: &off
        # Some charts write such a switch as {enabled: false}.
        anyOf:
          - enum: [false, null]
          - {type: object, required: [enabled], properties: {enabled: {const: false}}}
    - {path: "**.allowPrivilegeEscalation", schema: *off}
    - {path: "**.hostNetwork", schema: *off}
    - {path: "**.hostPID", schema: *off}
    - {path: "**.hostIPC", schema: *off}
    - {path: "**.hostProcess", schema: *off}
    - {path: "**.hostPort", schema: *off}
    - {path: "**.hostPath", schema: *off}
    - path: "**.capabilities.add"
      schema: {type: [array, "null"], items: {const: NET_BIND_SERVICE}}
  message: Tenants' workloads stay off the host.
