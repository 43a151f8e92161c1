apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: limits-cover-requests
spec:
  policies: [limits-cover-requests.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: limits that cover their requests pass
      values: {resources: {requests: {cpu: 500m, memory: 1G}, limits: {cpu: 0.5, memory: 1Gi}}}
      expect: {allowed: true, findings: []}
    - name: a request with no limit passes
      values: {resources: {requests: {cpu: 1}, limits: {memory: 1Gi}}, redis: {resources: {requests: {cpu: 1}, limits: null}}}
      expect: {allowed: true, findings: []}
    - name: the resources of an RBAC rule pass
      values: {rbac: {rules: [{resources: [pods]}]}}
      expect: {allowed: true, findings: []}
    - name: a limit below its request is refused
      values: {redis: {resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}}}
      expect:
        allowed: false
        findings: [{rule: validate, path: redis.resources}]
    - name: an empty string sets no amount
      values: {resources: {requests: {cpu: 10m, memory: ""}, limits: {cpu: "", memory: ""}}}
      expect: {allowed: true, findings: []}
