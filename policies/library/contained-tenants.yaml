# Judges what a tenant's chart renders, so it names no chart's keys. It takes effect in `check --charts` and in the
# release gate.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: contained-tenants
spec:
  match:
    - namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  rendered:
    podSecurity: baseline
    ownNamespace: true
    # Any other kind could have an operator do what a chart may not. A final dot stands for the core API group.
    allowKinds:
      - ConfigMap.
      - PersistentVolumeClaim.
      - Pod.
      - Secret.
      - Service.
      - ServiceAccount.
      - DaemonSet.apps
      - Deployment.apps
      - StatefulSet.apps
      - HorizontalPodAutoscaler.autoscaling
      - CronJob.batch
      - Job.batch
      - HTTPRoute.gateway.networking.k8s.io
      - PodMonitor.monitoring.coreos.com
      - PrometheusRule.monitoring.coreos.com
      - ServiceMonitor.monitoring.coreos.com
      - Ingress.networking.k8s.io
      - NetworkPolicy.networking.k8s.io
      - PodDisruptionBudget.policy
      - Role.rbac.authorization.k8s.io
      - RoleBinding.rbac.authorization.k8s.io
    validate:
      - kinds: [Service]
        rule: object.?spec.?type.orValue(null) in [null, '', 'ClusterIP']
        message: Use a ClusterIP Service behind an Ingress.
      - kinds: [Service]
        rule: object.?spec.?externalIPs.orValue(null) in [null, []]
        message: A Service may not claim addresses.
      - kinds: [RoleBinding]
        rule: object.roleRef.kind == 'Role'
        message: Bind a Role of this namespace.
  message: A tenant's release stays in its namespace and off the host.
---
# What Flux could otherwise apply without the gate's verdict: the crds/ folder, test hooks, a reinstall, and a
# release whose records are in a namespace that the gate leaves out.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: contained-tenants-flux
spec:
  match:
    - kinds: [HelmRelease]
      namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  object:
    enforce:
      install: {crds: Skip}
      upgrade: {crds: Skip, remediation: {strategy: rollback}}
      test: {enable: false}
    # Both default to the HelmRelease's own namespace. Writing targetNamespace would rename the release.
    lock: [storageNamespace, targetNamespace]
  message: A tenant's release applies only what the release gate has judged.
---
# The gate does not hold the reinstall that k3s and RKE2 start after a failure. Their CRDs fill in
# `failurePolicy: reinstall` before any webhook runs, so it takes Override to pin it.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: contained-tenants-k3s
spec:
  match:
    - kinds: [HelmChart]
      namespaceSelector:
        matchExpressions: [{key: tenant, operator: Exists}]
  onConflict: Override
  object:
    enforce:
      failurePolicy: abort
  message: A tenant's release applies only what the release gate has judged.
