// A HelmChart and its HelmChartConfig as one release. Mirrors the Helm controller of k3s and RKE2:
// https://github.com/k3s-io/helm-controller/blob/master/pkg/controllers/chart/chart.go
import { once } from '../../base/once.ts'
import { refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refKey, refTo, type ObjectRef } from '../../kube/reference.ts'
import { isSet, textAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { Pull } from '../adapter.ts'
import { inRegistry, inRepository, located, noArchive } from '../archive-source.ts'
import { chartInArchive } from '../chart-archive.ts'
import { chartAt, chartNames } from '../chart-name.ts'
import { composeAsHelm, invalidLayer, siteIn } from '../layers.ts'
import type { Advice, AdviceRule, ArchiveSource, Channel, Chart, Layer, Release } from '../model.ts'
import { projectOf } from '../rancher/releases.ts'
import { OWNER_GVK } from '../rancher/resources.ts'
import { fileLayers, setLayers } from './layers.ts'
import { BUILT_IN_MANAGER, HELM_CHART, HELM_CHART_CONFIG, MANAGED_BY, UNMANAGED } from './resources.ts'

const CHART_CONTENT = ['spec', 'chartContent']
const ADDON = 'k3s.cattle.io/v1, Kind=Addon'
const API_SERVER = 'https://%{KUBERNETES_API}%'
const STATIC_CHARTS = `${API_SERVER}/static/charts/`

/** The image of the Helm job, when nobody names another. */
const JOB_IMAGE = 'docker.io/rancher/klipper-helm'

export function k3sRelease(object: KubeObject, view: ObjectReader): Release {
  const { namespace, name } = refOf(object)
  const base = refTo(HELM_CHART, namespace, name)
  const isChart = object.kind === HELM_CHART.kind
  const peerRef = isChart ? refTo(HELM_CHART_CONFIG, namespace, name) : base
  const lookup = view.get(peerRef)
  const peer = lookup.state === 'found' ? lookup.object : undefined
  const [helmChart, config] = isChart ? [object, peer] : [peer, object]

  const packaged = helmChart !== undefined && isPackaged(helmChart)
  const project = helmChart && projectOf(helmChart, view)
  const isVendorValue = packaged ? () => true : project?.isOperators
  const own = (layers: Layer[]): Layer[] =>
    isVendorValue
      ? layers.map((layer) => ({ ...layer, isVendorValue: (path) => isVendorValue(layer.values, path) }))
      : layers
  const chart = chartOf(helmChart, base)
  const vendored = packaged || project !== undefined
  return {
    identity: {
      kind: HELM_CHART.kind,
      names: [name],
      namespace,
      targetNamespace: textAt(helmChart, 'spec', 'targetNamespace') ?? namespace,
      charts: namesOf(chart, helmChart, vendored),
      chartVersion: chart.version,
    },
    parent: project?.identity,
    releaseName: name,
    chart,
    members: [helmChart, config].filter((member) => member !== undefined),
    base,
    layers: once(() => [
      ...(helmChart ? [...syntaxProblems(helmChart), ...own(fileLayers(helmChart, view))] : []),
      ...(config ? fileLayers(config, view) : []),
      ...(helmChart ? own(setLayers(helmChart)) : []),
      ...(lookup.state === 'unreadable' ? [unreadablePeer(object, peerRef, lookup.reason)] : []),
    ]),
    compose: composeAsHelm,
    channels: helmChart ? channelsOf(helmChart, packaged, project !== undefined) : [],
    advice: config && lookup.state !== 'unreadable' ? adviceOn(config, helmChart) : [],
    vendored,
    bootstrap: getAt(helmChart, ['spec', 'bootstrap']) === true,
  }
}

function namesOf({ name, place }: Chart, helmChart: KubeObject | undefined, vendored: boolean): string[] {
  const claimed = chartAt(textAt(helmChart, 'spec', 'chart') ?? '').name
  if (name === undefined || !isEmbedded(helmChart)) return chartNames(name, claimed, place.object.name)
  // Few people see into an archive, so policies also know its chart by the name of the object.
  return chartNames(undefined, name, vendored ? claimed : undefined, place.object.name)
}

function isEmbedded(chart: KubeObject | undefined): boolean {
  return isSet(getAt(chart, CHART_CONTENT))
}

function isPackaged(chart: KubeObject): boolean {
  const served = textAt(chart, 'spec', 'chart')?.startsWith(STATIC_CHARTS) ?? false
  return textAt(chart, 'metadata', 'annotations', OWNER_GVK) === ADDON && (isEmbedded(chart) || served)
}

function chartOf(helmChart: KubeObject | undefined, base: ObjectRef): Chart {
  const place = { object: base, field: ['spec', 'chart'] }
  const where = located(() => archiveOf(helmChart))
  if (!helmChart) return { place, repositories: () => 'pending', ...where }
  // An embedded archive overrides whatever `chart` and `version` claim.
  if (isEmbedded(helmChart)) {
    const embedded = chartInArchive(textAt(helmChart, ...CHART_CONTENT) ?? '')
    return { ...embedded, place: { object: base, field: CHART_CONTENT }, repositories: () => [], ...where }
  }
  const location = textAt(helmChart, 'spec', 'chart') ?? ''
  const { name, version, parent } = chartAt(location)
  const isUrl = location.includes('://')
  const isArchive = isUrl && !location.startsWith('oci://')
  const repo = textAt(helmChart, 'spec', 'repo')
  return {
    name,
    version: isArchive ? version : (textAt(helmChart, 'spec', 'version') ?? version ?? '*'),
    place,
    repositories: () => (isUrl ? [parent, location] : repo === undefined ? [] : [repo]),
    ...where,
  }
}

function archiveOf(helmChart: KubeObject | undefined): ArchiveSource {
  if (!helmChart) return noArchive('its HelmChart was not found', true)
  if (isEmbedded(helmChart)) return { type: 'embedded', base64: textAt(helmChart, ...CHART_CONTENT) ?? '' }
  const [location = '', repo, version = '*'] = ['chart', 'repo', 'version'].map((field) =>
    textAt(helmChart, 'spec', field),
  )
  const plainHttp = getAt(helmChart, ['spec', 'plainHTTP']) === true
  if (location.startsWith(`${API_SERVER}/`)) return { type: 'apiServer', path: location.slice(API_SERVER.length) }
  if (location.startsWith('oci://')) return inRegistry(location, version, plainHttp)
  if (location.includes('://')) return { type: 'url', url: location }
  return repo === undefined
    ? noArchive('its HelmChart names no repo')
    : inRepository(repo, location, version, plainHttp)
}

/** The job's script passes these fields to Helm unquoted. */
function syntaxProblems(chart: KubeObject): Layer[] {
  return ['chart', 'repo', 'targetNamespace'].flatMap((name) => {
    const text = textAt(chart, 'spec', name) ?? ''
    const reason = 'white space or a leading - there would add flags to the Helm command'
    return /\s|^-/.test(text) ? [invalidLayer(siteIn(chart, ['spec', name]), reason, text)] : []
  })
}

function unreadablePeer(object: KubeObject, peer: ObjectRef, reason: string): Layer {
  const site = { ...siteIn(object, ['metadata', 'name']), source: `${peer.kind}/${peer.name}`, owner: peer }
  return { ...site, values: {}, unread: { state: 'opaque', reason, content: refKey(peer) } }
}

function channelsOf(chart: KubeObject, packaged: boolean, generated: boolean): Channel[] {
  const channels: Channel[] = []
  const add = (name: Channel['name'], field: Path, effect: string, harmless: string[] = []): void => {
    const content = getAt(chart, field) ?? null
    if (content === null || harmless.some((value) => value === content)) return
    channels.push({
      name,
      place: { object: refOf(chart), field },
      content,
      effect,
      usualImage: name === 'jobImage' ? JOB_IMAGE : undefined,
    })
  }
  const frozen = 'stops the controller from applying the values'
  add('unmanaged', ['metadata', 'annotations', UNMANAGED], frozen)
  add('unmanaged', ['spec', 'helmVersion'], frozen, ['', 'v3'])
  if (generated) return channels
  add('unmanaged', ['metadata', 'annotations', MANAGED_BY], frozen, [BUILT_IN_MANAGER])
  if (!packaged) add('jobImage', ['spec', 'jobImage'], 'runs in place of Helm', [''])
  return channels
}

function adviceOn(config: KubeObject, chart: KubeObject | undefined): Advice[] {
  const object = refOf(config)
  if (!chart) {
    const message = `No HelmChart ${object.name} exists in ${object.namespace}, so this HelmChartConfig has no effect yet. Check its name and namespace.`
    return [{ rule: 'orphan' as AdviceRule, place: { object, field: ['metadata', 'name'] }, message }]
  }
  const wanted = textAt(chart, 'spec', 'failurePolicy') ?? 'reinstall'
  // The CRD fills this field in, and it beats the HelmChart's.
  if (wanted === 'reinstall' || (textAt(config, 'spec', 'failurePolicy') ?? 'reinstall') !== 'reinstall') return []
  const message = `The HelmChartConfig resets failurePolicy from ${wanted} to reinstall, so a failed upgrade uninstalls the release. Set failurePolicy: ${wanted} in it.`
  return [{ rule: 'failurePolicy' as AdviceRule, place: { object, field: ['spec', 'failurePolicy'] }, message }]
}

export function k3sPulls(chart: KubeObject): Pull[] {
  const location = textAt(chart, 'spec', 'chart') ?? ''
  const jobImage: Pull = { kind: 'jobImage', field: ['spec', 'jobImage'] }
  if (location.startsWith(STATIC_CHARTS) || isEmbedded(chart)) return [jobImage]
  const login = location.startsWith('oci://') ? { login: ['spec', 'dockerRegistrySecret', 'name'] } : {}
  return [jobImage, { kind: 'chart', field: ['spec', location.includes('://') ? 'chart' : 'repo'], ...login }]
}
