apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: resource-caps
spec:
  policies: [resource-caps.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: any unit within the cap passes
      values: {resources: {requests: {cpu: 0.5, memory: 2G}, limits: {cpu: 2000m, memory: 4096Mi}}}
      expect: {allowed: true, findings: []}
    - name: a limit that is taken away passes
      values: {resources: {limits: {cpu: null}}}
      expect: {allowed: true, findings: []}
    - name: too much memory is refused
      values: {resources: {limits: {memory: 4300M}}}
      expect:
        allowed: false
        findings: [{rule: validate, path: resources.limits.memory, message: at most 4Gi}]
    - name: too many CPUs are refused at any depth
      values: {redis: {resources: {requests: {cpu: 3}}}}
      expect:
        allowed: false
        findings: [{rule: validate, path: redis.resources.requests.cpu}]
    - name: what is no quantity is refused
      values: {resources: {limits: {memory: 1GB}}}
      expect:
        allowed: false
        findings: [{rule: validate, path: resources.limits.memory}]
    - name: an empty string sets no amount
      values: {resources: {requests: {cpu: 10m, memory: ""}, limits: {cpu: "", memory: ""}}}
      expect: {allowed: true, findings: []}
