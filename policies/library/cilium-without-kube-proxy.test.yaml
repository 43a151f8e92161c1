apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: cilium-without-kube-proxy
spec:
  policies: [cilium-without-kube-proxy.yaml]
  release: {kind: HelmChartConfig, chart: rke2-cilium, namespace: kube-system}
  cases:
    - name: an owner turns Hubble on and gets the base too
      values: {hubble: {enabled: true}}
      expect:
        allowed: true
        values: {kubeProxyReplacement: true, k8sServiceHost: localhost, hubble: {enabled: true}}
    - name: a Flux release gets the base, but not RKE2's address
      release: {kind: HelmRelease, name: cni, chart: cilium}
      expect:
        allowed: true
        findings: []
        values: {kubeProxyReplacement: true}
        absent: [k8sServiceHost]
    - name: turning the replacement off is refused
      values: {kubeProxyReplacement: false}
      expect:
        allowed: false
        findings: [{rule: enforce, path: kubeProxyReplacement}]
    - name: so are the agent's raw options
      values:
        extraConfig: {kube-proxy-replacement: "false"}
        extraArgs: [--kube-proxy-replacement=false]
        extraEnv: [{name: CILIUM_KUBE_PROXY_REPLACEMENT, value: "false"}]
      expect:
        allowed: false
        findings: [{rule: lock, path: extraConfig.kube-proxy-replacement}, {rule: lock, path: extraArgs}, {rule: lock, path: extraEnv}]
    - name: a failed upgrade never uninstalls the CNI
      release: {spec: {failurePolicy: reinstall}}
      expect:
        allowed: true
        spec: {failurePolicy: abort}
    - name: other charts are left alone
      release: {chart: rke2-coredns}
      expect:
        allowed: true
        absent: [kubeProxyReplacement]
