// Renders and installs the chart with the real helm.
import { OPTIONAL_ADAPTERS } from '../../src/adapters/switches.ts'
import { CHART } from '../../src/bootstrap/chart.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { objectsIn } from '../support/crds.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'

export const NAMESPACE = 'valuesguard'

/** The value `adapters`, with every one on. */
export const adapters = Object.fromEntries(OPTIONAL_ADAPTERS.map((name) => [name, true]))

export function helm(verb, values = {}, { release = 'valuesguard', namespace = NAMESPACE, flags = [] } = {}) {
  const args = [verb, release, packagePath(CHART), '--namespace', namespace, '--values', '-', ...flags]
  return run(tool('helm'), args, { input: JSON.stringify(values) })
}

export async function render(values?, options?) {
  return objectsIn(succeeded(await helm('template', values, options)))
}

export function named(objects, kind, name?) {
  return objects.find((object) => object.kind === kind && (name === undefined || object.metadata.name === name))
}

const CA = '-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n'
const POLICY = { kind: 'ValuesPolicy', metadata: { name: 'base' }, spec: { enforce: { a: 1 } } }
const SOURCE_CONTROLLER = 'http://source-controller.default.svc.cluster.local.'
const PEER = { ipBlock: { cidr: '10.0.0.0/24' } }

const scheduling = {
  replicas: 3,
  podDisruptionBudget: { maxUnavailable: '34%' },
  priorityClassName: 'system-cluster-critical',
  nodeSelector: { pool: 'system' },
  tolerations: [{ key: 'dedicated', operator: 'Exists' }],
  affinity: {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'rack', labelSelector: {} }] },
  },
  topologySpreadConstraints: [{ topologyKey: 'rack', maxSkew: 2, whenUnsatisfiable: 'DoNotSchedule' }],
  podAnnotations: { 'example.com/port': '8443' },
  podLabels: { team: 'platform' },
  extraEnv: [{ name: 'TZ', value: 'UTC' }],
}

/** Between them, these take every branch of the templates. */
export const VARIANTS = {
  'its defaults': {},
  'the webhook alone': { controller: { enabled: false }, serviceMonitor: { enabled: true } },
  'the controller alone': { webhook: { enabled: false }, serviceMonitor: { enabled: true } },
  'cert-manager': { certificates: { mode: 'certManager' } },
  'an issuer of the user': {
    certificates: { mode: 'certManager', issuerRef: { kind: 'ClusterIssuer', name: 'internal' } },
    hostNetwork: { enabled: true },
    ownRelease: { kind: 'Application', namespace: 'argocd', name: 'guard' },
  },
  'a Secret of the user': {
    certificates: { mode: 'secret', secretName: 'mine', caBundle: CA },
    networkPolicy: { enabled: true },
    teamRoles: { create: false },
    renderer: { enabled: false },
    ownRelease: { kind: 'HelmChart', namespace: 'kube-system', name: 'guard' },
  },
  'the host network': {
    hostNetwork: { enabled: true },
    charts: { origins: [SOURCE_CONTROLLER], fluxNetworkPolicy: { enabled: true, from: [PEER] } },
    policyFile: JSON.stringify(POLICY),
    webhook: { ...scheduling, pods: { enabled: true } },
  },
  'every switch': {
    global: { imageRegistry: 'registry.example.com/', imagePullSecrets: ['one', { name: 'two' }] },
    image: { tag: '1.0', digest: `sha256:${'0'.repeat(64)}` },
    fullnameOverride: 'x'.repeat(52),
    policies: [
      POLICY,
      { kind: 'RegistryMirror', metadata: { name: 'hub' }, spec: { mirrors: [{ from: '*', to: 'r.example.com' }] } },
    ],
    adapters,
    readSecrets: true,
    secretNamespaces: ['default'],
    watchNamespaces: ['default', 'kube-system'],
    policySelector: { tier: 'one', zone: '1' },
    ownRelease: { kind: 'HelmRelease', namespace: 'flux-system', name: 'guard' },
    listenAddress: '::',
    webhook: {
      ...scheduling,
      pods: {
        enabled: true,
        namespaceSelector: {
          matchLabels: { mirror: 'on' },
          matchExpressions: [{ key: 'lab', operator: 'DoesNotExist' }],
        },
      },
    },
    controller: { ...scheduling, jobLogs: true, reportPasses: true, rate: 0.5 },
    charts: {
      origins: [
        SOURCE_CONTROLLER,
        'oci://registry.example.com:5000',
        'https://[2001:db8::1]',
        'http://charts.tools.svc/',
      ],
      credentials: { secretName: 'logins', key: 'all.yaml' },
      fluxNetworkPolicy: { enabled: true },
    },
    teamRoles: { aggregateToView: false },
    networkPolicy: {
      enabled: true,
      webhookFrom: [PEER],
      metricsFrom: [{ namespaceSelector: {} }],
      controllerEgress: [{ to: [PEER] }],
    },
    serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
    dashboard: { enabled: true, annotations: { grafana_folder: 'Policy' } },
  },
}
