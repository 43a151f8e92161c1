# What controllers would leave in a cluster. None runs in the tests, so the statuses are written here.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: base}
spec: {lock: [hostNetwork], allowChannels: [valueFiles]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: flux, name: a-release-with-a-name-that-is-longer-than-helm-allows}
spec:
  interval: 1h
  targetNamespace: apps
  chart: {spec: {chart: shop, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}
status:
  conditions:
    - {type: Ready, status: "True", reason: InstallSucceeded, message: ok, lastTransitionTime: "2026-01-01T00:00:00Z"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: apps, name: api}
spec:
  interval: 1h
  chart: {spec: {chart: shop, sourceRef: {kind: HelmRepository, name: charts}}}
  values: {hostNetwork: true}
status:
  conditions:
    - {type: Ready, status: "False", reason: RollbackSucceeded, message: Rolled back, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Released, status: "False", reason: UpgradeFailed, message: "Helm upgrade failed: hunter2-password was refused", lastTransitionTime: "2026-01-01T00:00:00Z"}
  history:
    - {name: api, namespace: apps, version: 4, chartName: shop, chartVersion: 1.0.0, status: deployed, configDigest: b, digest: d, firstDeployed: "2025-12-01T00:00:00Z", lastDeployed: "2026-01-04T00:00:00Z"}
    - {name: api, namespace: apps, version: 3, chartName: shop, chartVersion: 0.9.0, status: superseded, configDigest: a, digest: d, firstDeployed: "2025-12-01T00:00:00Z", lastDeployed: "2026-01-03T00:00:00Z"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: apps, name: worker}
spec:
  interval: 1h
  suspend: true
  chart: {spec: {chart: shop, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: Secret, name: worker, optional: true}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: flux, name: far}
spec:
  interval: 1h
  releaseName: api
  targetNamespace: apps
  kubeConfig: {secretRef: {name: edge}}
  chart: {spec: {chart: shop, version: 2.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {namespace: kube-system, name: worker}
spec: {chart: shop, repo: "https://charts.example.com", targetNamespace: apps}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {namespace: kube-system, name: cni}
spec: {chart: cni, repo: "https://charts.example.com"}
---
apiVersion: helm.cattle.io/v1
kind: HelmChartConfig
metadata: {namespace: kube-system, name: cni}
spec: {valuesContent: "hostNetwork: true"}
---
apiVersion: batch/v1
kind: Job
metadata: {namespace: kube-system, name: helm-install-cni}
spec:
  template:
    spec: {restartPolicy: OnFailure, containers: [{name: helm, image: klipper-helm}]}
---
apiVersion: helm.cattle.io/v1alpha1
kind: ProjectHelmChart
metadata: {namespace: project, name: team}
spec: {helmApiVersion: monitoring.cattle.io/v1alpha1}
status: {status: WaitingForDashboardValues, releaseName: team-monitoring, releaseNamespace: project}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  namespace: kube-system
  name: team-monitoring
  annotations:
    objectset.rio.cattle.io/owner-gvk: helm.cattle.io/v1alpha1, Kind=ProjectHelmChart
    objectset.rio.cattle.io/owner-namespace: project
    objectset.rio.cattle.io/owner-name: team
spec: {chart: monitoring, targetNamespace: project}
---
apiVersion: v1
kind: Event
metadata: {namespace: project, name: team.1}
involvedObject: {kind: ProjectHelmChart, namespace: project, name: team}
reason: HelmJobFailed
type: Warning
message: "Error: INSTALLATION FAILED: quota exceeded"
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {namespace: argocd, name: store}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: apps}
  sources:
    - {repoURL: "https://git.example.com/config", ref: config}
    - {repoURL: "https://charts.example.com", chart: shop, targetRevision: 1.x, helm: {valueFiles: [$config/shop.yaml]}}
    - {repoURL: "https://git.example.com/config", path: charts/cache}
    - {repoURL: "https://git.example.com/config", path: plain}
status:
  sourceTypes: [Directory, Helm, Helm, Directory]
  sync: {status: Synced}
  health: {status: Healthy}
  history:
    - id: 0
      deployedAt: "2026-02-01T00:00:00Z"
      revision: 1.0.0
      source: {repoURL: "https://old.example.com", chart: shop, helm: {values: "token: argo-token-one\nreplicas: 1"}}
    - id: 1
      deployedAt: "2026-02-11T00:00:00Z"
      initiatedBy: {automated: true}
      revisions: [a, 1.1.0, 0123456789abcdef0123456789abcdef01234567, a]
      sources:
        - {repoURL: "https://git.example.com/config", ref: config}
        - repoURL: https://charts.example.com
          chart: shop
          helm: {valuesObject: {token: argo-token-two, replicas: 1}, parameters: [{name: image.tag, value: x}]}
        - {repoURL: "https://git.example.com/config", path: charts/cache}
        - {repoURL: "https://git.example.com/config", path: plain}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {namespace: argocd, name: adopted}
spec:
  project: default
  destination: {name: in-cluster, namespace: apps}
  source: {repoURL: "https://charts.example.com", chart: shop, targetRevision: 3.0.0, helm: {releaseName: legacy}}
status:
  conditions: [{type: ComparisonError, message: chart not found}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: releases}
rules:
  - apiGroups: [helm.toolkit.fluxcd.io, source.toolkit.fluxcd.io, helm.cattle.io, argoproj.io, valuesguard.dev]
    resources: ["*"]
    verbs: [get, list]
  - {apiGroups: [""], resources: [events], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: apps, name: tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: releases}
subjects: [{kind: User, name: tenant}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: project, name: tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: releases}
subjects: [{kind: User, name: tenant}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: plain, name: tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: User, name: tenant}]
