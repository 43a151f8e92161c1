# Cilium replaces kube-proxy on every cluster. Owners may turn Hubble on, but not kube-proxy.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: cilium-base
spec:
  match:
    - charts: [cilium, rke2-cilium]
  enforce:
    kubeProxyReplacement: true
  defaults:
    hubble:
      enabled: false
  lock: [ipam, extraConfig, extraArgs, extraEnv]
  message: Ask the platform team.
