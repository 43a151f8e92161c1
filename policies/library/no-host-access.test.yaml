apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: no-host-access
spec:
  policies: [no-host-access.yaml]
  release: {chart: podinfo, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: switches that are off pass
      values: {hostNetwork: false, hostPort: {enabled: false}, securityContext: {privileged: false, capabilities: {add: [NET_BIND_SERVICE]}}}
      expect: {allowed: true, findings: []}
    - name: a privileged sidecar is refused
      values: {sidecars: [{name: debug, securityContext: {privileged: true}}]}
      expect:
        allowed: false
        findings: [{rule: validate, path: "sidecars[0].securityContext.privileged"}]
    - name: the host's network, ports and files are refused
      values: {hostNetwork: true, service: {hostPort: 80}, volumes: [{name: root, hostPath: {path: /}}]}
      expect:
        allowed: false
        findings: [{path: hostNetwork}, {path: service.hostPort}, {path: "volumes[0].hostPath"}]
    - name: the text "false" is refused, since a template takes it for true
      values: {hostPID: "false"}
      expect: {allowed: false}
    - name: added capabilities are refused
      values: {securityContext: {capabilities: {add: [SYS_ADMIN]}}}
      expect:
        allowed: false
        findings: [{path: "securityContext.capabilities.add[0]"}]
    - name: a namespace without a tenant is left alone
      release: {namespace: kube-system}
      values: {hostNetwork: true}
      expect: {allowed: true, findings: []}
