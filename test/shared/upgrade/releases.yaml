# Every released kind, and the cases whose result has been corrected since.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  interval: 10m
  chart: {spec: {chart: podinfo, version: 6.7.0, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: ConfigMap, name: web}]
  values: {tls: {enabled: false}, env: [{name: TZ, value: UTC}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: shop}
data: {values.yaml: "replicas: 3\nimage: {repository: ghcr.io/acme/web}"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: excepted, namespace: shop}
spec:
  interval: 10m
  chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}
  values: {tls: {enabled: false}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: suspended, namespace: shop}
spec:
  interval: 10m
  suspend: true
  chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: artifact, namespace: strict}
spec:
  interval: 10m
  chartRef: {kind: ExternalArtifact, name: web}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: injected, namespace: strict}
spec:
  interval: 10m
  chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}
  values: {global: {cattle: {systemDefaultRegistry: registry.example.com}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: longhorn, namespace: mirrored}
spec:
  interval: 10m
  chart: {spec: {chart: longhorn, version: 1.10.2, sourceRef: {kind: HelmRepository, name: charts}}}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: configured, namespace: shop}
spec:
  chart: web
  valuesContent: |
    # The team's comment.
    image: {repository: ghcr.io/acme/web}
---
apiVersion: helm.cattle.io/v1
kind: HelmChartConfig
metadata: {name: configured, namespace: shop}
spec:
  valuesContent: |
    containers:
      app: {cpu: 1} # Measured.
    tls: {port: "443"}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: overridden, namespace: shop}
spec: {chart: web}
---
apiVersion: helm.cattle.io/v1
kind: HelmChartConfig
metadata: {name: overridden, namespace: shop}
spec: {valuesContent: "replicas: 5"}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: respelt, namespace: shop}
spec: {chart: web, timeout: 10m0s}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: frozen, namespace: shop}
spec: {chart: web, helmVersion: v4}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: oci, namespace: mirrored}
spec: {chart: "oci://ghcr.io/acme/charts/web", version: 1.0.0}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: rke2-canal, namespace: kube-system}
spec: {chart: rke2-canal, bootstrap: true}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: rke2-cilium, namespace: kube-system}
spec: {chart: rke2-cilium, bootstrap: true, failurePolicy: reinstall}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: shop}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: https://charts.example.com
    chart: web
    targetRevision: 1.0.0
    helm: {parameters: [{name: image.repository, value: ghcr.io/acme/web}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: misnamed, namespace: mirrored}
spec:
  project: default
  destination: {name: in-cluster, namespace: mirrored}
  source: {repoURL: "oci://quay.io/cilium/charts/cilium", chart: cni, targetRevision: 1.17.0}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: by-path, namespace: mirrored}
spec:
  project: default
  destination: {name: in-cluster, namespace: mirrored}
  source: {repoURL: "oci://ghcr.io/stefanprodan/charts/podinfo", path: ., targetRevision: 6.7.0}
---
apiVersion: helm.cattle.io/v1alpha1
kind: ProjectHelmChart
metadata: {name: monitoring, namespace: shop}
spec:
  helmApiVersion: monitoring.cattle.io/v1alpha1
  values: {replicas: 5}
