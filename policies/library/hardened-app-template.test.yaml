apiVersion: valuesguard.dev/v1alpha1
kind: ValuesTest
metadata:
  name: hardened-app-template
spec:
  policies: [hardened-app-template.yaml]
  release: {chart: app-template}
  cases:
    - name: every container is hardened, and keeps its own settings
      values:
        controllers:
          web:
            initContainers: {migrate: {image: {repository: example.com/web, tag: "1"}}}
            containers:
              app: {image: {repository: example.com/web, tag: "1"}, securityContext: {runAsUser: 1000}}
      expect:
        allowed: true
        findings: []
        values:
          controllers:
            web:
              defaultContainerOptions: {resources: {requests: {cpu: 10m, memory: 16Mi}}}
              initContainers: {migrate: {securityContext: {allowPrivilegeEscalation: false}}}
              containers: {app: {securityContext: {allowPrivilegeEscalation: false, runAsUser: 1000}}}
    - name: so is every container of version 1
      release: {version: 1.5.1}
      values: {sidecars: {cache: {image: "redis:7"}}}
      expect:
        allowed: true
        values:
          securityContext: {allowPrivilegeEscalation: false}
          sidecars: {cache: {securityContext: {privileged: false}, resources: {requests: {cpu: 10m}}}}
    - name: a team's own requests win
      values: {controllers: {web: {defaultContainerOptions: {resources: {requests: {cpu: 1}}}}}}
      expect:
        allowed: true
        values: {controllers: {web: {defaultContainerOptions: {resources: {requests: {cpu: 1, memory: 16Mi}}}}}}
    - name: a privileged container is refused
      values: {controllers: {vpn: {containers: {tunnel: {securityContext: {privileged: true}}}}}}
      expect:
        allowed: false
        findings: [{path: controllers.vpn.containers.tunnel.securityContext.privileged}]
    - name: so is a controller that makes all its containers privileged
      values: {controllers: {vpn: {defaultContainerOptions: {securityContext: {privileged: true}}}}}
      expect:
        allowed: false
        findings: [{path: controllers.vpn.defaultContainerOptions.securityContext.privileged}]
    - name: so are containers written as a list
      values: {sidecars: [{name: vpn, securityContext: {privileged: true}}]}
      expect:
        allowed: false
        findings: [{rule: validate, path: sidecars}]
