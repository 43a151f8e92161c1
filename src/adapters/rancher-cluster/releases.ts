// The releases of a Cluster that Rancher provisions. Rancher turns each entry of `chartValues` into a HelmChartConfig,
// and puts those and `additionalManifest` on the servers as two files:
// https://github.com/rancher/rancher/blob/main/pkg/capr/planner/config.go
import { once } from '../../base/once.ts'
import { refOf, type KubeObject } from '../../kube/object.ts'
import { refKey, refTo } from '../../kube/reference.ts'
import type { Resource } from '../../kube/resources.ts'
import { formatPath } from '../../values/pattern.ts'
import { getAt } from '../../values/tree.ts'
import { isMap } from '../../values/value.ts'
import { located, noArchive } from '../archive-source.ts'
import { HELM_CHART, HELM_CHART_CONFIG } from '../k3s/resources.ts'
import { asSlot, composeAsHelm, invalidLayer, problemAsFile, siteIn, treeLayer } from '../layers.ts'
import type { Advice, AdviceRule, Chart, Identity, Layer, Place, Release } from '../model.ts'
import { MAX_SOURCES } from '../sources.ts'
import { embeddedRelease } from './embedded.ts'
import { readManifest, type Embedded, type Manifest } from './manifest.ts'
import { ADDITIONAL_MANIFEST, CHART_VALUES, CLUSTER, CNI, SYSTEM_NAMESPACE } from './resources.ts'

const PACKAGED_CNIS = ['calico', 'canal', 'cilium', 'flannel', 'multus']

/** What a Cluster says of one HelmChart in the downstream cluster. */
interface Declared {
  name: string
  namespace: string
  helmChart?: Embedded
  /** From the manifest. Without one, a HelmChart in kube-system is configured by its entry, which we may add. */
  config?: Embedded
  /** True when an entry and the manifest both make its HelmChartConfig. */
  contested?: boolean
}

export function clusterReleases(cluster: KubeObject): Release[] {
  const manifest = readManifest(getAt(cluster, ADDITIONAL_MANIFEST) ?? '')
  const declared = declaredIn(cluster, manifest)
  const faults = faultsOf(cluster, manifest)
  const surplus = declared.length > MAX_SOURCES
  if (surplus) {
    const content = [CHART_VALUES, ADDITIONAL_MANIFEST].map((field) => getAt(cluster, field) ?? null)
    const reason = `it configures more than ${MAX_SOURCES} charts`
    faults.push(invalidLayer(siteIn(cluster, CHART_VALUES.slice(0, -1)), reason, JSON.stringify(content)))
  }
  const releases = declared.map((one): Release => {
    const release = releaseOf(cluster, one)
    return { ...release, surplus, layers: once(() => (surplus ? faults : [...faults, ...release.layers()])) }
  })
  return faults.length === 0 || surplus ? releases : [...releases, unreadRelease(cluster, faults)]
}

/** In an order that stays when we add an entry. */
function declaredIn(cluster: KubeObject, { objects }: Manifest): Declared[] {
  const entries = getAt(cluster, CHART_VALUES)
  const named = new Set(Object.keys(isMap(entries) ? entries : {}))
  const places = new Map<string, Pick<Declared, 'name' | 'namespace'>>()
  for (const { name, namespace } of [
    ...[...named, ...cniCharts(cluster)].map((name) => ({ name, namespace: SYSTEM_NAMESPACE })),
    ...[...objects.values()].map(({ object }) => refOf(object)),
  ]) {
    places.set(`${namespace}/${name}`, { name, namespace })
  }
  return [...places]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, { name, namespace }]): Declared[] => {
      const find = (resource: Resource): Embedded | undefined => objects.get(refKey(refTo(resource, namespace, name)))
      const [chart, config] = [{ name, namespace, helmChart: find(HELM_CHART) }, find(HELM_CHART_CONFIG)]
      // The file that was applied last wins, so each must hold by itself.
      const contested = config !== undefined && namespace === SYSTEM_NAMESPACE && named.has(name)
      return contested ? [chart, { ...chart, config, contested }] : [{ ...chart, config }]
    })
}

/** RKE2 installs these with or without an entry, so taking the entry out must not take a base away. */
function cniCharts(cluster: KubeObject): string[] {
  return [getAt(cluster, CNI)]
    .flat()
    .flatMap((names) => (typeof names === 'string' ? names.split(',') : []))
    .map((name) => name.trim())
    .filter((name) => PACKAGED_CNIS.includes(name))
    .map((name) => `rke2-${name}`)
}

/** What may hide the values of any chart. */
function faultsOf(cluster: KubeObject, { problem }: Manifest): Layer[] {
  const entries = getAt(cluster, CHART_VALUES) ?? {}
  const text = getAt(cluster, ADDITIONAL_MANIFEST)
  return [
    ...(isMap(entries) ? [] : [invalidLayer(siteIn(cluster, CHART_VALUES), 'it must be a map', entries)]),
    ...(problem ? [invalidLayer(siteIn(cluster, ADDITIONAL_MANIFEST), problem, text)] : []),
  ]
}

function releaseOf(cluster: KubeObject, { name, namespace, helmChart, config, contested }: Declared): Release {
  const base = refOf(cluster)
  const [first, ...others] = [helmChart, config].filter((member) => member !== undefined)
  const embedded = first && embeddedRelease(cluster, [first, ...others])
  const own = helmChart && embedded
  const entry = !config && namespace === SYSTEM_NAMESPACE ? [...CHART_VALUES, name] : undefined
  const place = { object: base, field: entry ?? ADDITIONAL_MANIFEST }
  const byName: Identity = {
    kind: CLUSTER.kind,
    names: [...new Set([base.name, name])],
    namespace: base.namespace,
    targetNamespace: namespace,
    charts: [name],
    clusters: [base.name],
  }
  const { targetNamespace, charts, chartVersion } = own?.identity ?? byName
  return {
    identity: { ...byName, targetNamespace, charts, chartVersion },
    // A packaged HelmChart of the same name may win over this one, and would then get the same HelmChartConfig.
    alias: own && namespace === SYSTEM_NAMESPACE ? byName : undefined,
    releaseName: name,
    part: entry ? formatPath(entry) : `${formatPath(ADDITIONAL_MANIFEST)}[${namespace}/${name}]`,
    chart: own?.chart ?? downstreamChart(name, place),
    members: [cluster],
    base,
    layers() {
      const read = embedded?.layers() ?? []
      const slot = entry
        ? treeLayer(cluster, entry, problemAsFile)
        : { ...siteIn(cluster, ADDITIONAL_MANIFEST), values: {} }
      const [files, assignments] = [read.filter((one) => !one.assignment), read.filter((one) => one.assignment)]
      return entry ? [...files, asSlot(slot), ...assignments] : [asSlot(slot), ...read]
    },
    compose: composeAsHelm,
    channels: embedded?.channels ?? [],
    advice: contested ? [contestAdvice(name, place)] : [],
    bootstrap: own ? own.bootstrap : true,
    readOnly: !entry,
    remote: true,
    sharesObject: true,
    reach: { destinations: [`${namespace}/${name}`], setterOf: () => `${namespace}/${name}` },
  }
}

/** Its HelmChart is in the downstream cluster, usually packaged. The Cluster does not choose it, and only names it. */
function downstreamChart(name: string, place: Place): Chart {
  return {
    name,
    inAdmission: {},
    place,
    repositories: () => 'pending',
    ...located(() => noArchive('its HelmChart is in the downstream cluster')),
  }
}

/** Stands for what could not be read. Any name in the text may be its chart's. */
function unreadRelease(cluster: KubeObject, faults: readonly Layer[]): Release {
  const { name } = cluster.metadata
  const release = releaseOf(cluster, { name, namespace: SYSTEM_NAMESPACE })
  const text = getAt(cluster, ADDITIONAL_MANIFEST)
  const words = typeof text === 'string' ? [...text.matchAll(/\b(?:name|chart)["']?: *["']?([\w.-]+)/g)] : []
  const charts = [...new Set(words.map(([, word = '']) => word))]
  return {
    ...release,
    alias: { ...release.identity, charts },
    part: formatPath(CHART_VALUES.slice(0, -1)),
    layers: () => faults,
    surplus: true,
  }
}

function contestAdvice(name: string, place: Place): Advice {
  const message = `Both chartValues and additionalManifest make the HelmChartConfig ${name}, and whichever is applied last replaces the other. Keep only the entry in chartValues.`
  return { rule: 'configuredTwice' as AdviceRule, place, message }
}
