# Every container of the app-template chart gets a security context and requests, whatever the team calls it.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: hardened-app-template
spec:
  match:
    - charts: [app-template]
  each:
    - path: controllers.*.containers.*
      enforce: &hardened
        securityContext:
          allowPrivilegeEscalation: false
          privileged: false
    - path: controllers.*.initContainers.*
      enforce: *hardened
    - path: controllers.*
      # When the chart merges these into a container, their `true` replaces its `false`.
      enforce:
        defaultContainerOptions: *hardened
      defaults:
        # Otherwise a container's securityContext, which is now always there, would hide the controller's whole.
        defaultContainerOptionsStrategy: merge
        defaultContainerOptions: &requests
          resources:
            requests: {cpu: 10m, memory: 16Mi}
    # The rest is for version 1 of the chart, whose main container is at the top. Later versions ignore these keys.
    - {path: sidecars.*, enforce: *hardened, defaults: *requests}
    - {path: initContainers.*, enforce: *hardened, defaults: *requests}
  enforce: *hardened
  defaults: *requests
  # The chart would also take a list at these paths, whose items the rules above do not reach.
  validate:
    - {path: controllers, schema: &map {type: [object, "null"]}}
    - {path: controllers.*.containers, schema: *map}
    - {path: controllers.*.initContainers, schema: *map}
    - {path: sidecars, schema: *map}
    - {path: initContainers, schema: *map}
  lock: [additionalContainers] # An old name for sidecars.
  message: A container that needs privileges needs a ValuesException.
