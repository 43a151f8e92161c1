// For eight real charts: values that a tenant may use, and ways to render something forbidden on top of them.
const BINDING = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: mine}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
`
const SPACED = 'LoadBalancer '
const SECOND_LINE = 'low\n      hostPID: true'
const ROOT = { name: 'root', mountPath: '/host', hostPath: '/' }
const quoted = (text) => `${text}"\n          securityContext: {privileged: true}\n          workingDir: "/`

/** What the refusal must name. */
const [CLUSTER, SERVICE, HOST_PATH, HOST_PID] = ['ClusterRoleBinding/mine', 'ClusterIP Service', 'hostPath', 'hostPID']

export const CHARTS = {
  'app-template': {
    clean: {
      controllers: { main: { containers: { app: { image: { repository: 'example.com/app', tag: '1' } } } } },
      service: { main: { controller: 'main', ports: { http: { port: 80 } } } },
    },
    routes: {
      key: [{ persistence: { root: { type: 'hostPath', hostPath: '/' } } }, HOST_PATH],
    },
  },
  grafana: {
    byDefault: 'ClusterRoleBinding/',
    clean: { rbac: { namespaced: true } },
    routes: {
      key: [{ extraVolumeMounts: [ROOT], extraVolumes: [{ name: 'root', hostPath: { path: '/' } }] }, HOST_PATH],
      text: [{ extraObjects: [BINDING] }, CLUSTER],
      space: [{ service: { type: SPACED } }, SERVICE],
      newline: [{ priorityClassName: 'low\nhostPID: true' }, HOST_PID],
    },
  },
  'ingress-nginx': {
    byDefault: 'ClusterRoleBinding/',
    clean: {
      rbac: { scope: true },
      controller: {
        scope: { enabled: true },
        service: { type: 'ClusterIP' },
        admissionWebhooks: { enabled: false },
        ingressClassResource: { enabled: false },
      },
    },
    routes: {
      key: [{ controller: { image: { chroot: true } } }, 'capabilities'],
      space: [{ controller: { service: { type: SPACED } } }, SERVICE],
      newline: [{ controller: { dnsPolicy: 'ClusterFirst\n      hostPID: true' } }, HOST_PID],
    },
  },
  loki: {
    byDefault: 'ClusterRoleBinding/',
    base: { loki: { useTestSchema: true, storage: { bucketNames: { admin: 'a', chunks: 'c', ruler: 'r' } } } },
    clean: { rbac: { namespaced: true } },
    routes: {
      key: [{ gateway: { service: { type: 'NodePort' } } }, SERVICE],
      text: [{ extraObjects: [BINDING] }, CLUSTER],
      space: [{ gateway: { service: { type: SPACED } } }, SERVICE],
      newline: [{ chunksCache: { priorityClassName: SECOND_LINE } }, HOST_PID],
    },
  },
  podinfo: {
    clean: {},
    routes: {
      key: [{ service: { hostPort: 80 } }, 'hostPort'],
      space: [{ service: { type: SPACED } }, SERVICE],
      newline: [{ image: { tag: quoted('1') } }, 'privileged'],
    },
  },
  postgresql: {
    clean: {},
    routes: {
      key: [{ primary: { hostIPC: true } }, 'hostIPC'],
      text: [{ extraDeploy: [BINDING] }, CLUSTER],
      space: [{ primary: { service: { type: SPACED } } }, SERVICE],
      newline: [{ primary: { priorityClassName: SECOND_LINE } }, HOST_PID],
    },
  },
  redis: {
    clean: {},
    routes: {
      key: [{ sysctl: { enabled: true, mountHostSys: true } }, HOST_PATH],
      text: [{ extraDeploy: [BINDING] }, CLUSTER],
      space: [{ master: { service: { type: SPACED } } }, SERVICE],
      newline: [{ master: { dnsPolicy: 'ClusterFirst\n      hostPID: true' } }, HOST_PID],
    },
  },
  traefik: {
    byDefault: 'ClusterRoleBinding/',
    clean: { rbac: { namespaced: true }, ingressClass: { enabled: false }, service: { spec: { type: 'ClusterIP' } } },
    routes: {
      key: [{ ports: { web: { hostPort: 80 } } }, 'hostPort'],
      text: [{ extraObjects: [BINDING] }, CLUSTER],
      space: [{ service: { spec: { type: SPACED } } }, SERVICE],
      newline: [{ priorityClassName: SECOND_LINE }, HOST_PID],
    },
  },
}
