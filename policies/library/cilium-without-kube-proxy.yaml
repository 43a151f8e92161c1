# Cilium does kube-proxy's work, and no other policy or exception can undo that.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: cilium-without-kube-proxy
spec:
  match:
    - charts: [cilium, rke2-cilium]
  sealed: true
  enforce:
    kubeProxyReplacement: true
  # Each of these can set any option of the agent, kube-proxy-replacement included.
  lock:
    - extraConfig
    - extraArgs
    - extraEnv
    - extraInitContainers
    - extraVolumeMounts
    - extraHostPathMounts
    - daemon.configSources
  message: This cluster has no kube-proxy. Ask the platform team.
---
# Without kube-proxy, Cilium cannot reach the API server by its Service. Every RKE2 node has the API server, or a proxy
# to it, at this address. On other clusters, set both values in the release or in a copy of this policy.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: rke2-cilium-api-server
spec:
  match:
    - charts: [rke2-cilium]
  sealed: true
  defaults:
    k8sServiceHost: localhost
    k8sServicePort: "6443"
---
# After a failed upgrade, k3s and RKE2 uninstall the chart unless told otherwise. Their CRDs fill in
# `failurePolicy: reinstall` before any webhook runs, so it takes Override to pin it. That is why this is a policy of
# its own: the first one refuses a conflicting value instead of replacing it.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata:
  name: cilium-never-uninstalled
spec:
  match:
    - kinds: [HelmChart]
      charts: [cilium, rke2-cilium]
  sealed: true
  onConflict: Override
  object:
    enforce:
      failurePolicy: abort
  message: Uninstalling the CNI would cut every pod off.
