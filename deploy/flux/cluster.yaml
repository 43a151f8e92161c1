# One refused object fails a Kustomization's whole pass, so valuesguard has a Kustomization of its own.
# Put valuesguard.yaml in ./infrastructure/valuesguard.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: valuesguard
  namespace: flux-system
spec:
  interval: 10m
  path: ./infrastructure/valuesguard
  prune: true
  wait: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
# Policies wait for the CRDs, and are in force before any team's release is applied.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: policies
  namespace: flux-system
spec:
  interval: 10m
  path: ./policies
  prune: true
  # Deleting this Kustomization must not take the policies' values out of every release.
  deletionPolicy: Orphan
  dependsOn:
    - name: valuesguard
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  interval: 10m
  retryInterval: 1m
  path: ./apps
  prune: true
  dependsOn:
    - name: policies
  sourceRef:
    kind: GitRepository
    name: flux-system
