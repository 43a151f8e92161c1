apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: immutable-storage-class
spec:
  policies: [immutable-storage-class.yaml]
  release: {chart: postgresql, namespace: shop}
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: blue}}}
  cases:
    - name: a new release may choose its class
      values: {primary: {persistence: {storageClass: fast}}}
      expect: {allowed: true, findings: []}
    - name: other values may change
      before: {values: {primary: {persistence: {storageClass: fast, size: 8Gi}}}}
      values: {primary: {persistence: {storageClass: fast, size: 16Gi}}}
      expect: {allowed: true, findings: []}
    - name: the class may not change
      before: {values: {primary: {persistence: {storageClass: fast}}}}
      values: {primary: {persistence: {storageClass: slow}}}
      expect:
        allowed: false
        findings: [{rule: immutable, path: primary.persistence.storageClass}]
    - name: nor be removed
      before: {values: {persistence: {storageClassName: fast}}}
      values: {}
      expect:
        allowed: false
        findings: [{rule: immutable, path: persistence.storageClassName}]
