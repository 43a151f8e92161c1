// The library's rules on rendered objects, with a chart that renders whatever it is given.
import t from 'tap'
import { needs } from '../support/tools.ts'
import { check, helmRelease, libraryPath } from './real-charts.ts'

const TENANT = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { tenant: 'blue' } } }
const RBAC = 'rbac.authorization.k8s.io/v1'

const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest })
const service = (name, spec) => object('v1', 'Service', name, { spec })
const pod = (name, spec) => object('v1', 'Pod', name, { spec: { containers: [{ name, image: 'app' }], ...spec } })
const binding = (name, kind) => object(RBAC, 'RoleBinding', name, { roleRef: { kind, name: 'admin' } })

const ADMITTED = [
  pod('plain', {}),
  service('unset', {}),
  service('empty', { type: null, externalIPs: [] }),
  service('internal', { type: 'ClusterIP', externalIPs: null }),
  object(RBAC, 'Role', 'admin'),
  binding('own', 'Role'),
]

const REFUSED = [
  pod('host', { volumes: [{ name: 'root', hostPath: { path: '/' } }] }),
  service('balanced', { type: 'LoadBalancer' }),
  service('node', { type: 'NodePort' }),
  service('claiming', { externalIPs: ['192.0.2.1'] }),
  binding('borrowed', 'ClusterRole'),
  object(RBAC, 'ClusterRoleBinding', 'wide'),
  object('helm.cattle.io/v1', 'HelmChart', 'nested'),
  object('serving.knative.dev/v1', 'Service', 'namesake'),
  { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'elsewhere', namespace: 'kube-system' } },
]

t.test("a tenant's chart may render only what stays in its namespace and off the host", needs('helm'), async (t) => {
  const charts = t.testdir({
    any: {
      'Chart.yaml': 'apiVersion: v2\nname: any\nversion: 1.0.0\n',
      templates: { 'all.yaml': '{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}\n' },
    },
  })
  const judged = async (objects) =>
    (await check(libraryPath('contained-tenants'), [TENANT, helmRelease('any', { objects })], ['--charts', charts]))[0]

  const clean = await judged(ADMITTED)
  t.same([clean.allowed, clean.findings], [true, []])
  const { findings } = await judged(REFUSED)
  t.same(
    new Set(findings.filter(({ severity }) => severity === 'deny').map((finding) => finding.object)),
    new Set(REFUSED.map(({ kind, metadata }) => `${kind}/${metadata.name}`)),
  )
})
