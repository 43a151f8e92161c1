global:
  # Replaces image.registry.
  imageRegistry: ""
  # Names, or {name: …} objects.
  imagePullSecrets: []

# No image is published: build the Dockerfile, push it, and name it here.
image:
  registry: ""
  repository: valuesguard
  # Empty means the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent

# The installation's name. Empty means the release's, with -valuesguard added unless it holds that word.
fullnameOverride: ""
logLevel: info

# ValuesPolicy, ValuesException, RegistryMirror and ChartProfile objects. Helm never deletes them.
policies: []
# The same kinds as one YAML text. Both processes read it at start, and it beats cluster objects of the same name.
policyFile: ""

# The optional adapters to switch on, such as {k0s: true}. Each adds webhook rules and rights for its kinds.
adapters: {}

# Lets both processes read Secrets, to judge the values that releases take from them.
readSecrets: false
# Narrows readSecrets to these namespaces, which must exist. Empty means all. Releases elsewhere stay governed.
secretNamespaces: []

# Judges Helm's record of each revision, before Helm applies anything. It needs readSecrets.
releaseGate:
  enabled: false
  # Fail refuses installs and upgrades while the webhook is down. Rollbacks and uninstalls always pass.
  failurePolicy: Ignore

# For several installations in a cluster: the namespaces (empty means all) and the labels of this one's policies.
watchNamespaces: []
policySelector: {}

# The HelmRelease, HelmChart, Application or k0s Chart that installs this chart, as {kind, namespace, name}.
# No entry sees it.
ownRelease: {}

# For a cluster that has no CNI yet. The webhook becomes a DaemonSet that each API server calls on its own loopback.
hostNetwork:
  enabled: false
  apiServerPort: 6443

# Empty means the pod's address, or 127.0.0.1 on the host network.
listenAddress: ""

certificates:
  # selfManaged, certManager or secret.
  mode: selfManaged
  # For certManager: an issuer of yours, as {name, kind, group}. Empty makes a CA for this installation.
  issuerRef: {}
  # For secret: a kubernetes.io/tls Secret in the release's namespace, and the PEM of the CA that signed it.
  secretName: ""
  caBundle: ""

webhook:
  enabled: true
  replicas: 2
  port: 8443
  servicePort: 443
  timeoutSeconds: 10
  drainSeconds: 5
  # Mirrors the images of new Pods, for RegistryMirrors that have `pods`.
  pods:
    enabled: false
    namespaceSelector: {}
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 1
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 768Mi}
  priorityClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  # Empty spreads replicas over nodes and zones where it can.
  topologySpreadConstraints: []
  podAnnotations: {}
  podLabels: {}
  extraEnv: []

controller:
  enabled: true
  replicas: 1
  port: 8080
  # Re-admissions a second. Each one is a Helm upgrade.
  rate: 2
  # Reads the log of a failed Helm job, to put Helm's error line in an Event.
  jobLogs: false
  # Also judges what Helm has deployed, and reports drift. Needs readSecrets.
  releaseRecords: false
  # Adds a `pass` result for each policy that a release meets, so releases without findings get a report too.
  reportPasses: false
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 1
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 512Mi}
  priorityClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  podAnnotations: {}
  podLabels: {}
  extraEnv: []

# A second container in the controller's pod, with no token. It runs Helm for RegistryMirrors that have `learn`.
renderer:
  enabled: true
  # The time limits of one run of Helm, and of all the runs that learn one chart.
  helmSeconds: 30
  jobSeconds: 180
  # Keep the memory limit: nothing else stops a chart from using up the node's memory.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  scratchSize: 1Gi

charts:
  # The only servers that the controller fetches charts from. Repeat Flux's when you add your own.
  origins:
    - http://source-controller.flux-system.svc.cluster.local
  # A Secret in the release's namespace, with logins and CAs by origin.
  credentials:
    secretName: ""
    key: credentials.yaml
  # Opens the port of each source-controller in `origins` to the controller. Flux's own policies keep it shut.
  fluxNetworkPolicy:
    enabled: false
    # NetworkPolicy peers. Empty means the controller's pods. On the host network, give the nodes' addresses.
    from: []

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

teamRoles:
  create: true
  # Adds reading overlays and reports to the built-in view, edit and admin roles.
  aggregateToView: true

networkPolicy:
  enabled: false
  # NetworkPolicy peers. Empty means anyone, since API servers have no portable address.
  webhookFrom: []
  metricsFrom: []
  # The pods may call only these ports and DNS. The controller may also call the ports of charts.origins.
  apiServerPorts: [443, 6443]
  # More egress rules for the controller, as for a proxy, or a Service whose pods listen on another port.
  controllerEgress: []

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# A ConfigMap with a Grafana dashboard, for Grafana's sidecar to load.
dashboard:
  enabled: false
  # Empty means the release's namespace.
  namespace: ""
  # What the sidecar looks for. Empty means grafana_dashboard: "1".
  labels: {}
  annotations: {}
