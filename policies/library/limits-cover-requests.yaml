# Kubernetes refuses such a container too, but only once Helm is halfway through the upgrade.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: limits-cover-requests
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  validate:
    - path: "**.resources"
      # RBAC rules have a list of the same name, and charts take null or "" for no amount.
      rule: >-
        type(self) != map || !has(self.limits) || !has(self.requests) || self.limits == null || self.requests == null ||
        self.requests.all(name,
          !(name in self.limits) || self.limits[name] in [null, ''] || self.requests[name] in [null, ''] ||
          !quantity(self.limits[name]).isLessThan(quantity(self.requests[name])))
      message: Each limit must be at least its request.
