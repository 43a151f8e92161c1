# The charts whose profiles ship in policies/profiles/, for scripts/refresh-profiles.ts: where each is published, the
# values without which it does not render, and the --wildcard and --unless of `valuesguard profile`. `images` are
# entries that learning cannot find.
app-template:
  repository: https://bjw-s-labs.github.io/helm-charts
  wildcards: ['controllers.*.containers.*', 'controllers.*.initContainers.*']
  values:
    controllers:
      main:
        initContainers: { prepare: { image: { repository: example/prepare, tag: '1' } } }
        containers: { app: { image: { repository: example/app, tag: '1' } } }
argo-cd:
  repository: https://argoproj.github.io/argo-helm
cert-manager:
  repository: https://charts.jetstack.io
cilium:
  repository: https://helm.cilium.io
cloudnative-pg:
  repository: https://cloudnative-pg.github.io/charts
coredns:
  repository: https://coredns.github.io/helm
external-dns:
  repository: https://kubernetes-sigs.github.io/external-dns
  values: { policy: upsert-only }
external-secrets:
  repository: https://charts.external-secrets.io
grafana:
  repository: https://grafana-community.github.io/helm-charts
ingress-nginx:
  repository: https://kubernetes.github.io/ingress-nginx
istiod:
  repository: https://istio-release.storage.googleapis.com/charts
kube-prometheus-stack:
  repository: https://prometheus-community.github.io/helm-charts
kube-state-metrics:
  repository: https://prometheus-community.github.io/helm-charts
kyverno:
  repository: https://kyverno.github.io/kyverno
loki:
  repository: https://grafana-community.github.io/helm-charts
  values:
    loki:
      useTestSchema: true
      storage: { bucketNames: { chunks: chunks, ruler: ruler, admin: admin } }
longhorn:
  repository: https://charts.longhorn.io
metallb:
  repository: https://metallb.github.io/metallb
metrics-server:
  repository: https://kubernetes-sigs.github.io/metrics-server
podinfo:
  repository: https://stefanprodan.github.io/podinfo
postgresql:
  repository: https://charts.bitnami.com/bitnami
prometheus-node-exporter:
  repository: https://prometheus-community.github.io/helm-charts
redis:
  repository: https://charts.bitnami.com/bitnami
rke2-cilium:
  repository: https://rke2-charts.rancher.io
rke2-coredns:
  repository: https://rke2-charts.rancher.io
  values: { global: { clusterDNS: 10.43.0.10 } }
rke2-ingress-nginx:
  repository: https://rke2-charts.rancher.io
rke2-metrics-server:
  repository: https://rke2-charts.rancher.io
rke2-traefik:
  repository: https://rke2-charts.rancher.io
strimzi-kafka-operator:
  repository: https://strimzi.io/charts
traefik:
  repository: https://traefik.github.io/charts
  unless: [hub.token, hub.enabled, hub.hardened, oci_meta.enabled, global.azure.enabled]
velero:
  repository: https://vmware-tanzu.github.io/helm-charts

# RKE2's and k3s' other packaged charts. A chart that is added needs learnOnly, or an upgrade would move running pods.
harvester-cloud-provider:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
harvester-csi-driver:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rancher-vsphere-cpi:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rancher-vsphere-csi:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
  values: { vCenter: { clusterId: example } }
rke2-calico:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
  # The operator builds the names of Calico's own images from its Installation, so no render shows them.
  images:
    - path: installation.registry
      role: registry
      default: docker.io
      outrankedBy: [global.systemDefaultRegistry]
      rest: [{ path: installation.imagePath, default: rancher }, { default: mirrored-calico-node }]
      verified: false
rke2-calico-crd:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-canal:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-flannel:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-gateway-api-crd:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-multus:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-multus-crd:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-ovirt-csi-driver:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-runtimeclasses:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-security-responder:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-snapshot-controller:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-snapshot-controller-crd:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-snapshot-validation-webhook:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
rke2-traefik-crd:
  repository: https://rke2-charts.rancher.io
  learnOnly: true
k3s-traefik:
  chart: traefik
  repository: https://k3s.io/k3s-charts
  learnOnly: true
  unless: [hub.token, hub.enabled, hub.hardened, oci_meta.enabled, global.azure.enabled]
traefik-crd:
  repository: https://k3s.io/k3s-charts
  learnOnly: true
