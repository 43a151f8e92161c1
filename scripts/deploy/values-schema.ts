// The chart's values.schema.json. It refuses unknown keys, so that a misspelt switch is an error.
import { OPTIONAL_ADAPTERS } from '../../src/adapters/switches.ts'
import { ADAPTERS } from '../../src/adapters/list.ts'
import { API_VERSION, POLICY_KINDS } from '../../src/policy/kinds.ts'

type Schema = Record<string, unknown>

const struct = (properties: Record<string, Schema>, required: string[] = []): Schema => ({
  type: 'object',
  additionalProperties: false,
  properties,
  ...(required.length > 0 && { required }),
})
const list = (items: Schema): Schema => ({ type: 'array', items })
const text = (pattern: string): Schema => ({ type: 'string', pattern })
const integer = (minimum: number, maximum?: number): Schema => ({ type: 'integer', minimum, maximum })
const oneOf = (...names: string[]): Schema => ({ type: 'string', enum: names })

const STRING = { type: 'string' }
const BOOLEAN = { type: 'boolean' }
const OBJECT = { type: 'object' }
const STRINGS = { type: 'object', additionalProperties: STRING }
const PORT = integer(1, 65535)
const NAMESPACE = text('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
const NAME = text('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')

/** The kinds that can install any chart, and so ours. */
const INSTALLERS = ADAPTERS.map(({ resources }) => resources[0]).flatMap(({ kind, installs }) => (installs ? kind : []))

const PROCESS = {
  enabled: BOOLEAN,
  replicas: integer(0),
  // The processes do not run as root.
  port: integer(1024, 65535),
  podDisruptionBudget: struct({ enabled: BOOLEAN, maxUnavailable: { type: ['integer', 'string'] } }),
  resources: OBJECT,
  priorityClassName: STRING,
  nodeSelector: STRINGS,
  tolerations: list(OBJECT),
  affinity: OBJECT,
  topologySpreadConstraints: list(OBJECT),
  podAnnotations: STRINGS,
  podLabels: STRINGS,
  extraEnv: list(OBJECT),
}

const POLICY = struct(
  {
    apiVersion: oneOf(API_VERSION),
    kind: oneOf(...POLICY_KINDS.map(({ kind }) => kind)),
    metadata: struct({ name: NAME, labels: STRINGS, annotations: STRINGS }, ['name']),
    spec: OBJECT,
  },
  ['kind', 'metadata'],
)

export const VALUES_SCHEMA: Schema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  ...struct({
    // Open, since parent charts, RKE2 and Rancher add keys of their own.
    global: {
      type: 'object',
      properties: {
        imageRegistry: STRING,
        imagePullSecrets: list({ anyOf: [NAME, struct({ name: NAME }, ['name'])] }),
      },
    },
    // For a parent chart's `condition`.
    enabled: BOOLEAN,
    image: struct({
      registry: STRING,
      repository: { type: 'string', minLength: 1 },
      tag: STRING,
      digest: text('^(sha256:[0-9a-f]{64})?$'),
      pullPolicy: oneOf('Always', 'IfNotPresent', 'Never'),
    }),
    fullnameOverride: text('^([a-z]([-a-z0-9]{0,50}[a-z0-9])?)?$'),
    logLevel: oneOf('debug', 'info', 'warn', 'error', 'silent'),
    policies: list(POLICY),
    policyFile: STRING,
    adapters: struct(Object.fromEntries(OPTIONAL_ADAPTERS.map((name) => [name, BOOLEAN]))),
    readSecrets: BOOLEAN,
    secretNamespaces: { ...list(NAMESPACE), uniqueItems: true },
    releaseGate: struct({ enabled: BOOLEAN, failurePolicy: oneOf('Ignore', 'Fail') }),
    watchNamespaces: { ...list(NAMESPACE), uniqueItems: true },
    policySelector: STRINGS,
    ownRelease: {
      ...struct({ kind: oneOf(...INSTALLERS), namespace: NAMESPACE, name: NAME }),
      dependencies: { kind: ['namespace', 'name'], namespace: ['kind'], name: ['kind'] },
    },
    hostNetwork: struct({ enabled: BOOLEAN, apiServerPort: PORT }),
    listenAddress: STRING,
    certificates: struct({
      mode: oneOf('selfManaged', 'certManager', 'secret'),
      issuerRef: struct({ name: STRING, kind: STRING, group: STRING }),
      secretName: STRING,
      caBundle: text('^$|-----BEGIN CERTIFICATE-----'),
    }),
    webhook: struct({
      ...PROCESS,
      servicePort: PORT,
      timeoutSeconds: integer(1, 30),
      drainSeconds: integer(0),
      pods: struct({
        enabled: BOOLEAN,
        namespaceSelector: struct({ matchLabels: STRINGS, matchExpressions: list(OBJECT) }),
      }),
    }),
    // A string too: that is what `--set controller.rate=0.5` gives.
    controller: struct({
      ...PROCESS,
      rate: {
        type: ['number', 'string'],
        minimum: 0.001,
        maximum: 1000,
        pattern: '^([1-9][0-9]*([.][0-9]+)?|0[.]0*[1-9][0-9]*)$',
      },
      jobLogs: BOOLEAN,
      releaseRecords: BOOLEAN,
      reportPasses: BOOLEAN,
    }),
    renderer: struct({
      enabled: BOOLEAN,
      helmSeconds: integer(1, 9999),
      jobSeconds: integer(1, 9999),
      resources: OBJECT,
      scratchSize: text('^[0-9]+(Mi|Gi|M|G)$'),
    }),
    charts: struct({
      origins: list(text('^(https?|oci)://([-._a-zA-Z0-9]+|\\[[0-9a-fA-F:.]+\\])(:[0-9]{1,5})?/?$')),
      credentials: struct({ secretName: STRING, key: text('^[-._a-zA-Z0-9]+$') }),
      fluxNetworkPolicy: struct({ enabled: BOOLEAN, from: list(OBJECT) }),
    }),
    podSecurityContext: OBJECT,
    securityContext: OBJECT,
    teamRoles: struct({ create: BOOLEAN, aggregateToView: BOOLEAN }),
    networkPolicy: struct({
      enabled: BOOLEAN,
      webhookFrom: list(OBJECT),
      metricsFrom: list(OBJECT),
      apiServerPorts: { ...list(PORT), minItems: 1 },
      controllerEgress: list(OBJECT),
    }),
    serviceMonitor: struct({ enabled: BOOLEAN, interval: text('^([0-9]+(ms|s|m|h))+$'), labels: STRINGS }),
    dashboard: struct({
      enabled: BOOLEAN,
      namespace: { anyOf: [NAMESPACE, oneOf('')] },
      labels: STRINGS,
      annotations: STRINGS,
    }),
  }),
}
