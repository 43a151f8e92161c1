# Kubernetes does not let the class of a claim or a StatefulSet's template change, so such an upgrade fails.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: immutable-storage-class
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  immutable: ["**.storageClass", "**.storageClassName", global.defaultStorageClass]
  message: To move to another class, copy the data to a new release.
