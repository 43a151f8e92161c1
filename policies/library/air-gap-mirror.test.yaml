apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: air-gap-mirror
spec:
  policies: [air-gap-mirror.yaml]
  release: {chart: in-house}
  cases:
    - name: an image in the values moves
      values: {image: {repository: ghcr.io/acme/web, tag: "1.2"}}
      expect:
        allowed: true
        values: {image: {repository: registry.example.com/ghcr.io/acme/web, tag: "1.2"}}
    - name: a container's image without a host is Docker Hub's
      values: {sidecars: [{name: cache, image: "redis:7"}]}
      expect:
        allowed: true
        values: {sidecars: [{name: cache, image: "registry.example.com/docker.io/library/redis:7"}]}
    - name: an image that is in the mirror stays
      values: {image: {repository: registry.example.com/team/web}}
      expect:
        allowed: true
        values: {image: {repository: registry.example.com/team/web}}
    - name: a bundled profile moves a chart's own image, and adds the pull secret
      release: {chart: podinfo}
      expect:
        allowed: true
        findings: []
        values:
          image:
            repository: registry.example.com/ghcr.io/stefanprodan/podinfo
            pullSecrets: [{name: mirror-credentials}]
    - name: a chart's own image that cannot be moved is refused
      release:
        kind: Application
        chart: podinfo
        spec: {source: {helm: {valueFiles: [production.yaml]}}}
      expect:
        allowed: false
        findings: [{rule: mirror, severity: deny}]
