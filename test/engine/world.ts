// Small builders for the engine's tests: objects, policies, and a cluster that is a list.
import { inspect, mutate, preview, validate } from '../../src/engine/index.ts'
import { refOf } from '../../src/kube/object.ts'
import { refKey } from '../../src/kube/reference.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'

const OURS = 'valuesguard.dev/v1alpha1'
const list = (item) => [item ?? []].flat()

export const object = (apiVersion, kind, name, body, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'apps', ...metadata },
  ...body,
})

const fluxChart = { chart: { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository', name: 'charts' } } } }
export const flux = (spec = {}, metadata = {}) =>
  object(
    'helm.toolkit.fluxcd.io/v2',
    'HelmRelease',
    'app',
    { spec: { ...(spec.chartRef ? {} : fluxChart), ...spec } },
    metadata,
  )
export const helmChart = (spec = {}, metadata = {}) =>
  object('helm.cattle.io/v1', 'HelmChart', 'app', { spec: { chart: 'web', ...spec } }, metadata)
export const packaged = (spec = {}) =>
  helmChart(
    { chart: 'https://%{KUBERNETES_API}%/static/charts/web-1.2.3.tgz', ...spec },
    { annotations: { 'objectset.rio.cattle.io/owner-gvk': 'k3s.cattle.io/v1, Kind=Addon' } },
  )
export const config = (spec = {}) => object('helm.cattle.io/v1', 'HelmChartConfig', 'app', { spec })
export const source = (helm, more = {}) => ({
  repoURL: 'https://charts.example.com',
  chart: 'web',
  ...(helm ? { helm } : {}),
  ...more,
})
export const application = (spec, more = {}) =>
  object('argoproj.io/v1alpha1', 'Application', 'app', {
    spec: { project: 'default', destination: { name: 'in-cluster', namespace: 'apps' }, ...spec },
    ...more,
  })
export const argo = (helm) => application({ source: source(helm) })
export const project = (values) =>
  object('helm.cattle.io/v1alpha1', 'ProjectHelmChart', 'app', {
    spec: { helmApiVersion: 'monitoring.cattle.io/v1alpha1', values },
  })
export const fleet =
  (kind) =>
  ({ helm, ...spec } = {}, metadata = {}) =>
    object('fleet.cattle.io/v1alpha1', kind, 'app', { spec: { helm: { ...FLEET_CHART, ...helm }, ...spec } }, metadata)
export const FLEET_CHART = { repo: 'https://charts.example.com', chart: 'web', version: '1.0.0' }
export const cluster = (rkeConfig) => object('provisioning.cattle.io/v1', 'Cluster', 'app', { spec: { rkeConfig } })

const keyed = (data) => (typeof data === 'string' ? { 'values.yaml': data } : data)
export const configMap = (data, name = 'cm') => object('v1', 'ConfigMap', name, { data: keyed(data) })
export const secret = (data, name = 's') =>
  object('v1', 'Secret', name, {
    data: Object.fromEntries(
      Object.entries(keyed(data)).map(([key, text]) => [key, Buffer.from(text).toString('base64')]),
    ),
  })
export const fluxSource = (kind, name, spec) => object('source.toolkit.fluxcd.io/v1', kind, name, { spec })
export const namespace = (name, labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } })
export const overlay = (name, values, more = {}, kind = 'HelmRelease') =>
  object(OURS, 'ValuesOverlay', name, { spec: { release: { kind, name: 'app' }, values, ...more } })

export const FROM_CONFIG_MAP = [{ kind: 'ConfigMap', name: 'cm' }]
export const FROM_SECRET = [{ kind: 'Secret', name: 's' }]
export const MIRROR = { mirrors: [{ from: '*', to: 'm.example.com/{registry}' }] }

export function parsed(kind, name, spec) {
  const result = parseResource({ apiVersion: OURS, kind, metadata: { name }, spec })
  if (!result.ok) throw new Error(`${kind} ${JSON.stringify(spec)}: ${JSON.stringify(result.errors)}`)
  return result
}

/** `unreadable` names objects that we have no right to read. */
export function world({ policy, mirror, exception, profile, objects = [], unreadable = [], broken = false } = {}) {
  const kinds = { ValuesPolicy: policy, RegistryMirror: mirror, ValuesException: exception, ChartProfile: profile }
  const resources = Object.entries(kinds).flatMap(([kind, specs]) =>
    list(specs).map((spec, i) => parsed(kind, `p${i}`, spec)),
  )
  if (broken)
    resources.push(
      parseResource({ apiVersion: OURS, kind: 'ValuesPolicy', metadata: { name: 'bad' }, spec: { lok: [] } }),
    )
  const byKey = new Map(objects.map((one) => [refKey(refOf(one)), one]))
  const overlays = objects.filter(({ kind }) => kind === 'ValuesOverlay').map((one) => parseResource(one).resource)
  return {
    now: Date.parse('2030-01-01T00:00:00Z'),
    policies: new PolicySet(resources),
    objects: {
      get: (ref) => {
        const found = byKey.get(refKey(ref))
        if (found) return { state: 'found', object: found }
        const hidden = unreadable.includes(ref.name) || ref.kind === 'ValueFile'
        return hidden ? { state: 'unreadable', reason: 'forbidden' } : { state: 'missing' }
      },
      overlays: (kind, inNamespace, name) =>
        overlays.filter(
          (one) => one.namespace === inNamespace && one.release.kind === kind && one.release.name === name,
        ),
    },
  }
}

export const viaJson = (value) => JSON.parse(JSON.stringify(value))
export const findingsIn = ({ releases }) => releases.flatMap(({ findings }) => findings)
export const summary = (findings, severity = 'deny') =>
  findings.filter((one) => one.severity === severity).map(({ rule, path }) => (path ? `${rule} ${path}` : rule))

/** Both phases of admission, as the API server runs them. */
export function admit(request, context, oldObject) {
  const mutation = mutate({ object: request, oldObject }, context)
  const stored = viaJson(mutation.object)
  const verdict = validate({ object: stored, oldObject }, context)
  const findings = [...findingsIn(verdict), ...findingsIn(mutation)]
  return { stored, allowed: verdict.allowed, findings, denied: summary(findings), warned: summary(findings, 'warn') }
}

/** What `check` says of the first release. */
export function check(release, setting = {}) {
  const [report] = preview(release, world(setting)).releases
  return { ...report, denied: summary(report.findings), warned: summary(report.findings, 'warn') }
}

export const valuesOf = (stored, objects = []) => inspect(stored, world({ objects }))[0].values()
export const withRecordOf = (stored, request) => ({ ...request, metadata: stored.metadata })
