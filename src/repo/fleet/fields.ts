// The fields of a fleet.yaml, decoded as Go decodes them into Fleet's types.
// Mirrors https://github.com/rancher/fleet/blob/main/pkg/apis/fleet.cattle.io/v1alpha1/fleetyaml.go
import { isNear } from '../../adapters/typos.ts'
import { quote } from '../../base/nearest.ts'
import type { Diagnostics } from '../../io/diagnostics.ts'
import { InputError } from '../../io/input-error.ts'
import { formatPath } from '../../values/pattern.ts'
import { childOf, type Path, type Step } from '../../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../../values/value.ts'
import type { Document } from '../documents.ts'
import { positionOf } from '../positions.ts'

/** A list holds the shape of its items. Only the fields that a verdict can depend on are described. */
type Shape = 'text' | 'flag' | 'map' | [Shape] | Fields
interface Fields {
  [field: string]: Shape
}

const KEY_REF: Fields = { name: 'text', namespace: 'text', key: 'text' }

const HELM: Fields = {
  chart: 'text',
  repo: 'text',
  version: 'text',
  releaseName: 'text',
  values: 'map',
  valuesFiles: ['text'],
  valuesFrom: [{ configMapKeyRef: KEY_REF, secretKeyRef: KEY_REF }],
  templateValues: 'map',
  disablePreProcess: 'flag',
}

const OPTIONS: Fields = {
  name: 'text',
  namespace: 'text',
  defaultNamespace: 'text',
  serviceAccount: 'text',
  helm: HELM,
  kustomize: { dir: 'text' },
  yaml: { overlays: ['text'] },
}

const SELECTORS: Fields = {
  name: 'text',
  clusterName: 'text',
  clusterGroup: 'text',
  clusterSelector: 'map',
  clusterGroupSelector: 'map',
}

const TARGET: Fields = { ...OPTIONS, ...SELECTORS, doNotDeploy: 'flag' }

const FILE: Fields = {
  ...OPTIONS,
  labels: 'map',
  paused: 'flag',
  targetCustomizationMode: 'text',
  targets: [TARGET],
  targetCustomizations: [TARGET],
  overrideTargets: [SELECTORS],
  targetRestrictions: [SELECTORS],
}

/** Fleet passes over a field that it does not know, and with one of these go values. */
const LEAD_TO_VALUES = ['helm', 'values', 'valuesFiles', 'valuesFrom', 'templateValues', 'targetCustomizations']

function sameField(a: string, b: string): boolean {
  const fold = (name: string): string => name.toUpperCase().toLowerCase()
  return fold(a) === fold(b)
}

/** Go takes a field's name in any case, and a number for a text. What Fleet would fail on throws an InputError. */
export function decodeFleetFile(document: Document, diagnostics: Diagnostics): ValueMap {
  const refuse = (at: Path, what: string): never => {
    throw new InputError(`${formatPath(at)} ${what}`, positionOf(document, at))
  }
  const decode = (value: Value, shape: Shape, at: Path): Value => {
    if (shape === 'text') return typeof value === 'object' ? refuse(at, 'must be text') : String(value)
    if (shape === 'flag') return typeof value === 'boolean' ? value : refuse(at, 'must be true or false')
    if (Array.isArray(shape)) {
      if (!Array.isArray(value)) return refuse(at, 'must be a list')
      return value.map((item, i) => decode(item ?? (shape[0] === 'text' ? '' : {}), shape[0], [...at, i]))
    }
    if (!isMap(value)) return refuse(at, 'must be a map')
    return shape === 'map' ? value : decodeFields(value, shape, at)
  }
  const decodeFields = (map: ValueMap, fields: Fields, at: Path): ValueMap => {
    const decoded = new Map<string, Value>()
    for (const [key, value] of Object.entries(map)) {
      const [field = key, shape] = Object.entries(fields).find(([known]) => sameField(known, key)) ?? []
      if (decoded.has(field)) refuse([...at, key], `repeats ${field}, since Fleet ignores the case of a field's name`)
      decoded.set(field, shape && value !== null ? decode(value, shape, [...at, key]) : value)
      const advice = shape ? undefined : adviceOn(key, fields)
      if (advice) diagnostics.warn(`Fleet does not read ${quote(key)}${advice}`, positionOf(document, [...at, key]))
    }
    return Object.fromEntries([...decoded].filter(([, value]) => value !== null))
  }
  return decodeFields(document.value, FILE, [])
}

function adviceOn(key: string, fields: Fields): string | undefined {
  const meant = LEAD_TO_VALUES.find((field) => isNear(key, field, field.length > 6 ? 2 : 1))
  if (meant === undefined) return undefined
  if (meant in fields) return `; did you mean ${quote(meant)}?`
  return ` here; ${meant in HELM ? 'put it directly under "helm"' : 'check its indentation'}`
}

/** A path in the decoded fields, as the file spells it. */
export function asSpelt(written: ValueMap, path: Path): Path {
  let node: Value | undefined = written
  return path.map((step): Step => {
    const keys = isMap(node) && childOf(node, step) === undefined ? Object.keys(node) : []
    const spelt = keys.find((key) => sameField(key, String(step))) ?? step
    node = childOf(node, spelt)
    return spelt
  })
}
