# The charts whose profiles ship in policies/profiles/: where each is published, and what `valuesguard profile` needs
# for it. Each profile's `learnedFrom` is the version that was rendered. See scripts/refresh-profiles.ts.
app-template:
  repository: https://bjw-s-labs.github.io/helm-charts
  flags: [--wildcard, 'controllers.*.containers.*', --wildcard, 'controllers.*.initContainers.*', --versions, '>=3.0.0 <5.0.0']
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
  # Its default registry changes between minor versions.
  flags: [--versions, 1.30.x]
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
  flags: [--versions, 6.x]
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
  flags: [--unless, hub.token, --unless, hub.enabled, --unless, hub.hardened, --unless, oci_meta.enabled, --unless, global.azure.enabled]
velero:
  repository: https://vmware-tanzu.github.io/helm-charts
