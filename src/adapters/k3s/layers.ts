// The layers of a k3s HelmChart and its HelmChartConfig. Mirrors the arguments of the Helm job:
// https://github.com/k3s-io/helm-controller/blob/master/pkg/controllers/chart/chart.go
import { namespaceOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo } from '../../kube/reference.ts'
import { SECRET } from '../../kube/resources.ts'
import { listAt, textAt } from '../../values/fields.ts'
import type { SetBudget } from '../../values/set.ts'
import { getAt } from '../../values/tree.ts'
import { getKey, isMap, type Value } from '../../values/value.ts'
import {
  assignmentLayer,
  asSlot,
  invalidLayer,
  problemAsFile,
  siteIn,
  textLayer,
  tooManyEntries,
  treeLayer,
} from '../layers.ts'
import type { Layer } from '../model.ts'
import { MAX_SOURCES, sourceLayer, type SourceKey } from '../sources.ts'

export const VALUES_CONTENT = ['spec', 'valuesContent']
const VALUES = ['spec', 'values']
const SET = ['spec', 'set']
const VALUES_SECRETS = ['spec', 'valuesSecrets']

/** What either kind can hold, lowest first. */
export function fileLayers(object: KubeObject, view: ObjectReader): Layer[] {
  const keys = secretKeysOf(object)
  const shelf = { view, texts: { spent: 0 } }
  const secrets =
    keys.length > MAX_SOURCES
      ? [invalidLayer(siteIn(object, VALUES_SECRETS), `it names more than ${MAX_SOURCES} keys`, keys.length)]
      : keys.map(({ index, ...source }) =>
          sourceLayer(siteIn(object, [...VALUES_SECRETS, index]), source, shelf, 'helm'),
        )
  const inline = (getAt(object, VALUES) ?? null) === null ? [] : [treeLayer(object, VALUES, problemAsFile)]
  return [asSlot(textLayer(object, VALUES_CONTENT)), ...inline, ...secrets]
}

export function secretKeysOf(object: KubeObject): (SourceKey & { index: number })[] {
  return listAt(object, ...VALUES_SECRETS).flatMap((entry, index) => {
    const name = textAt(entry, 'name')
    // The controller skips the Secret in which it keeps the inline values.
    if (name === undefined || name === `chart-values-${object.metadata.name}`) return []
    const ref = refTo(SECRET, namespaceOf(object), name)
    const optional = getAt(entry, ['ignoreUpdates']) === true
    return listAt(entry, 'keys').flatMap((key) => (typeof key === 'string' ? [{ ref, key, optional, index }] : []))
  })
}

/** One layer for each entry of `set`, in Helm's order: typed values, then strings. */
export function setLayers(chart: KubeObject): Layer[] {
  const entries = getAt(chart, SET) ?? {}
  if (!isMap(entries)) return [invalidLayer(siteIn(chart, SET), 'it must be a map', entries)]
  const surplus = tooManyEntries(chart, SET)
  if (surplus) return [surplus]
  const budget = { spent: 0 }
  const layers = Object.keys(entries)
    .sort()
    .flatMap((key) => {
      const value = getKey(entries, key) ?? null
      return value === null ? [] : [setLayer(chart, key, value, budget)]
    })
  const isString = (layer: Layer): number => Number(layer.assignment?.mode === 'string')
  return layers.sort((a, b) => isString(a) - isString(b))
}

const TYPED_WORD = /^(true|false|null)$/i
const isInt32 = (value: Value): value is number => typeof value === 'number' && value === (value | 0)

function setLayer(chart: KubeObject, key: string, value: Value, budget: SetBudget): Layer {
  const field = [...SET, key]
  const site = { ...siteIn(chart, SET), edit: { encode, entry: field } }
  site.place = { ...site.place, field }
  if (typeof value !== 'string' && !isInt32(value)) {
    return invalidLayer(site, `the value of ${key} must be a string or a 32-bit integer; quote it`, [key, value])
  }
  const typed = typeof value === 'number' || TYPED_WORD.test(value)
  const escaped = String(value).replace(/\\[^]|,/g, (match) => (match === ',' ? '\\,' : match))
  const argument = `${key}=${escaped}`
  // The argument goes through the kubelet, which expands $(NAME) from the job's environment and halves $$.
  if (argument.replaceAll('$$', '').includes('$(')) {
    return invalidLayer(site, `the kubelet would expand $( in ${key}; write $$( instead`, argument)
  }
  return assignmentLayer(site, argument.split('$$').join('$'), typed ? 'typed' : 'string', budget)
}

function encode(value: Value): Value | undefined {
  if (value === null || typeof value === 'boolean') return String(value)
  if (isInt32(value)) return value
  if (typeof value !== 'string' || TYPED_WORD.test(value)) return undefined
  // The controller escapes commas itself.
  return value.replace(/\\|^\{/g, '\\$&').replace(/\$/g, '$$$$')
}
