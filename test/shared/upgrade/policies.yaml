# What the released version holds beside its own library and examples. It uses only that version's fields.
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: everywhere}
spec:
  defaults: {resources: {requests: {cpu: 10m}}}
  enforce: {podLabels: {platform: "yes"}}
  lock: [hostPID]
  allowChannels: [postRenderers, valueFiles, preserveValues, jobImage, unmanaged, unreadableSources, manifests]
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: shop}
spec:
  match: [{namespaces: [shop]}]
  defaults: {replicas: 2}
  enforce: {tls: {enabled: true, port: 443}}
  onConflict: Override
  each: [{path: "containers.*", enforce: {privileged: false}}]
  ensure: [{path: env, key: name, items: [{name: PROXY, value: squid}]}]
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: jobs}
spec:
  match: [{namespaces: [shop], kinds: [HelmChart]}]
  object: {enforce: {timeout: 10m}}
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: audited}
spec:
  action: Audit
  enforce: {audited: true}
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: few-keys}
spec:
  match: [{namespaces: [strict]}]
  allowOnly: [replicaCount]
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: early-versions}
spec:
  match: [{charts: [embedded], chartVersion: <1.0.0}]
  enforce: {legacy: true}
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesException
metadata: {name: plain-text}
spec:
  policy: shop
  match: [{namespaces: [shop], names: [excepted]}]
  paths: [tls]
  expires: "2099-01-01T00:00:00Z"
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesException
metadata: {name: unbounded}
spec: {policy: no-template-code}
---
apiVersion: valuesguard.dev/v1alpha1
kind: RegistryMirror
metadata: {name: charts-too}
spec:
  match: [{namespaces: [mirrored]}]
  mirrors: [{from: "*", to: "registry.example.com/{registry}"}]
  imagePullSecrets: [mirror-credentials]
  charts: true
---
apiVersion: valuesguard.dev/v1alpha1
kind: ChartProfile
metadata: {name: cert-manager-off}
spec: {chart: cert-manager}
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesOverlay
metadata: {name: debug, namespace: shop}
spec: {release: {kind: HelmRelease, name: web}, values: {debug: true}}
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesOverlay
metadata: {name: tuning, namespace: shop}
spec: {release: {kind: HelmChart, name: configured}, values: {workers: 4}}
---
apiVersion: valuesguard.dev/v1alpha1
kind: ValuesOverlay
metadata: {name: banner, namespace: shop}
spec: {release: {kind: Application, name: web}, values: {banner: sale}}
