# A tenant's HelmRelease runs as the ServiceAccount named after the tenant, in this cluster, from its own sources.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: flux-tenancy
spec:
  match:
    - kinds: [HelmRelease]
      namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  vars:
    tenant: {namespaceLabel: tenant}
  object:
    enforce:
      serviceAccountName: "{tenant}"
    lock:
      - kubeConfig
      - chart.spec.sourceRef.namespace
      - chartRef.namespace
  message: Releases of tenant {tenant} run with its own rights and sources.
