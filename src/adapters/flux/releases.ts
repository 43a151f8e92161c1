// Mirrors how Flux builds a HelmRelease's values:
// https://github.com/fluxcd/pkg/blob/main/chartutil/values.go
import { once } from '../../base/once.ts'
import { namespaceOf, refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../../kube/resources.ts'
import { isSet, listAt, textAt } from '../../values/fields.ts'
import { inlineProblem } from '../../values/inline.ts'
import { applySet, type SetBudget } from '../../values/set.ts'
import { getAt, merge, type Path } from '../../values/tree.ts'
import type { Value, ValueMap } from '../../values/value.ts'
import { chartNames, folderAdvice } from '../chart-name.ts'
import {
  assignmentLayer,
  asSlot,
  composeAsHelm,
  escapeForSet,
  invalidLayer,
  siteIn,
  tooManyEntries,
  treeLayer,
  type Site,
} from '../layers.ts'
import type { Channel, Layer, Release } from '../model.ts'
import { MAX_SOURCES, sourceLayer, type SourceKey } from '../sources.ts'
import { fluxChartOf, sourceAt } from './chart.ts'
import { HELM_RELEASE } from './resources.ts'

const VALUES = ['spec', 'values']
const VALUES_FROM = ['spec', 'valuesFrom']

export function fluxReferences(object: KubeObject): ObjectRef[] {
  return [
    sourceAt(object, 'spec', 'chartRef'),
    sourceAt(object, 'spec', 'chart', 'spec', 'sourceRef'),
    sourceAt(object, 'spec', 'sourceRef'),
    ...listAt(object, ...VALUES_FROM).map((entry) => sourceKeyOf(object, entry)?.ref),
  ].filter((ref) => ref !== undefined)
}

export function fluxRelease(object: KubeObject, view: ObjectReader): Release {
  const base = refOf(object)
  const { name, namespace } = base
  const { chart, referenceName, layers } = fluxChartOf(object, view)
  const target = textAt(object, 'spec', 'targetNamespace')
  const chosenName = textAt(object, 'spec', 'releaseName')
  const admitted = chart.inAdmission ?? chart
  const identity = {
    kind: HELM_RELEASE.kind,
    names: chosenName === undefined || chosenName === name ? [name] : [name, chosenName],
    namespace,
    targetNamespace: target ?? namespace,
    charts: chartNames(admitted.name, referenceName, name),
    chartVersion: admitted.version,
  }
  const realName = chart.name === admitted.name ? undefined : chart.name
  return {
    identity,
    alias: realName === undefined ? undefined : { ...identity, charts: [realName], chartVersion: chart.version },
    releaseName: chosenName ?? (target === undefined ? name : `${target}-${name}`),
    chart,
    members: [object],
    base,
    layers: once(() => [
      ...layers,
      ...referencedLayers(object, view),
      asSlot(treeLayer(object, VALUES, inlineProblem)),
    ]),
    compose,
    channels: channelsOf(object),
    advice: folderAdvice(chart, identity.charts),
    remote: getAt(object, ['spec', 'kubeConfig']) !== undefined,
    suspended: getAt(object, ['spec', 'suspend']) === true,
  }
}

function sourceKeyOf(object: KubeObject, entry: Value): SourceKey | undefined {
  const resource = [CONFIG_MAP, SECRET].find(({ kind }) => kind === textAt(entry, 'kind'))
  const name = textAt(entry, 'name')
  if (!resource || name === undefined) return undefined
  const key = textAt(entry, 'valuesKey') ?? 'values.yaml'
  return { ref: refTo(resource, namespaceOf(object), name), key, optional: getAt(entry, ['optional']) === true }
}

function referencedLayers(object: KubeObject, view: ObjectReader): Layer[] {
  const entries = listAt(object, ...VALUES_FROM)
  const surplus = tooManyEntries(object, VALUES_FROM, MAX_SOURCES)
  if (surplus) return [surplus]
  const budget = { spent: 0 }
  const shelf = { view, texts: { spent: 0 } }
  return entries.map((entry, i) => {
    const site = siteIn(object, [...VALUES_FROM, i])
    const source = sourceKeyOf(object, entry)
    if (!source) return invalidLayer(site, 'it needs a name, and the kind ConfigMap or Secret', entry)
    const targetPath = textAt(entry, 'targetPath')
    if (targetPath === undefined) return sourceLayer(site, source, shelf, 'helm3')

    const probe = assignmentLayer(site, `${targetPath}=x`, 'string', budget)
    if (probe.unread) return probe
    const literal = getAt(entry, ['literal']) === true
    const aimed: Site = { ...site, target: probe.target, confined: literal, mayOutrank: true }
    return sourceLayer(aimed, source, shelf, (found, text) => targetLayer(found, targetPath, text, budget))
  })
}

function targetLayer(site: Site, targetPath: string, text: string, budget: SetBudget): Layer {
  if (site.confined) return assignmentLayer(site, `${targetPath}=${escapeForSet(text)}`, 'string', budget)
  const isQuote = (character: string | undefined): boolean => character === '"' || character === "'"
  if (!isQuote(text[0]) || text.at(-1) !== text[0])
    return assignmentLayer(site, `${targetPath}=${text}`, 'typed', budget)
  let [start, end] = [0, text.length]
  while (start < end && isQuote(text[start])) start++
  while (start < end && isQuote(text[end - 1])) end--
  return assignmentLayer(site, `${targetPath}=${text.slice(start, end)}`, 'string', budget)
}

/**
 * Flux merges the inline values in before each `targetPath`, without copying them, and again at the end. So a write
 * beats them exactly when it lands in a map or list that is still shared, and this keeps the same sharing.
 */
function compose(layers: readonly Layer[]): ValueMap {
  if (!layers.some((layer) => layer.assignment)) return composeAsHelm(layers)
  const inline = structuredClone(layers.find((layer) => layer.slot)?.values ?? {})
  const budget = { spent: 0 }
  const copies = new Set<ValueMap>()
  let result: ValueMap = {}
  for (const { slot, assignment, values } of layers) {
    if (slot) continue
    result = merge(result, assignment ? inline : structuredClone(values), copies)
    if (assignment) applySet(result, assignment.expression, assignment.mode, budget)
  }
  return merge(result, inline, copies)
}

function channelsOf(object: KubeObject): Channel[] {
  const channels: Channel[] = []
  const add = (name: Channel['name'], field: Path, effect: string): void => {
    const content = getAt(object, field)
    if (isSet(content)) channels.push({ name, place: { object: refOf(object), field }, content, effect })
  }
  for (const i of listAt(object, 'spec', 'postRenderers').keys()) {
    add('postRenderers', ['spec', 'postRenderers', i], 'can change anything that the chart renders')
  }
  add('postRenderers', ['spec', 'commonMetadata'], 'sets labels and annotations on everything that the chart renders')
  add('preserveValues', ['spec', 'upgrade', 'preserveValues'], 'keeps the values of earlier revisions alive')
  return channels
}
