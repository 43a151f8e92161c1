apiVersion: v2
name: valuesguard
description: "Policy for Helm values: base values, locks and image mirrors for Flux, k3s, Argo CD and Rancher"
type: application
version: 0.2.0
appVersion: 0.2.0
# For match conditions, without which every write to a release would fail closed.
kubeVersion: ">=1.30.0-0"
keywords: [admission, policy, helm, flux, k3s, rke2, argocd, air-gap]
