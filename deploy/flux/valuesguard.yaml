# valuesguard under Flux, with cert-manager's certificates. Replace registry.example.com with the registry
# that you pushed the image and the chart to.
apiVersion: v1
kind: Namespace
metadata:
  name: valuesguard
  annotations:
    # If the namespace went before Helm had uninstalled, the webhook configurations would be left behind.
    kustomize.toolkit.fluxcd.io/prune: disabled
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: valuesguard
  namespace: valuesguard
spec:
  interval: 1h
  url: oci://registry.example.com/charts/valuesguard
  ref:
    tag: 0.2.0
  layerSelector:
    mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip
    operation: copy
---
# In valuesguard's own namespace, which the webhook never sees.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: valuesguard
  namespace: valuesguard
spec:
  interval: 1h
  chartRef:
    kind: OCIRepository
    name: valuesguard
  dependsOn:
    - name: cert-manager
      namespace: cert-manager
  install:
    crds: CreateReplace
  upgrade:
    crds: CreateReplace
  values:
    image:
      registry: registry.example.com
    certificates:
      mode: certManager
