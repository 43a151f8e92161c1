# Quantities are compared by what they are worth, so 4G, 4Gi and 4096Mi all fit.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: resource-caps
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  validate:
    - path: "**.resources.*.memory"
      rule: self in [null, ''] || !quantity(self).isGreaterThan(quantity('4Gi'))
      message: A container may have at most 4Gi of memory.
    - path: "**.resources.*.cpu"
      rule: self in [null, ''] || !quantity(self).isGreaterThan(quantity('2'))
      message: A container may have at most 2 CPUs.
