// The policy under which the benchmarks of `check` run.
export const BASE_POLICY = `apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: base}
spec:
  defaults: {resources: {requests: {cpu: 10m}}}
  enforce: {securityContext: {runAsNonRoot: true}}
  lock: [hostNetwork, '**.privileged']`
