// Reads what Helm renders as the Kubernetes client inside Helm does.
import { yaml } from '../base/libraries.ts'
import { occursMoreThan } from '../base/text.ts'
import { textAt } from '../values/fields.ts'
import { readValues } from '../values/read.ts'
import { withValue } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'

export interface ManifestDocument {
  text: string
  /** The template that it comes from, if Helm says so. */
  source: string
  /** For text that cannot be read, a stand-in with no kind. */
  object: ValueMap
}

/** The dashes come first, so that the search can skip ahead to them. */
const SEPARATOR = /---(?<=(?:^|\n)---)[ \t\r]*(?:#[^\n]*)?(?:\n|$)/
/** With these, or with other keys at the top, the general YAML library could read another kind than Helm does. */
const UNUSUAL_BREAK = /[\x85\u2028\u2029]|\r(?!\n)/
const CRD_KEYS = ['apiVersion', 'kind', 'metadata', 'spec', 'status']
/** Lines, and items in brackets. */
export const YAML_ITEM = /[\n,[{]/g
/** The general YAML library takes about two kilobytes for each. */
const MAX_ITEMS_IN_CRD = 100_000
const HOOK = ['metadata', 'annotations', 'helm.sh/hook']

export function textsOf(manifest: string): string[] {
  return manifest.split(SEPARATOR)
}

/** Every document that holds something. */
export function documentsOf(manifest: string): ManifestDocument[] {
  let source = ''
  return textsOf(manifest).flatMap((text) => {
    source = /^# Source: (.*)/.exec(text)?.[1] ?? source
    const object = objectIn(text)
    if (object && Object.keys(object).length === 0) return []
    return { text, source, object: object && textAt(object, 'kind') ? object : { metadata: { name: source }, text } }
  })
}

function objectIn(text: string): ValueMap | undefined {
  const { values, problem } = readValues(text, { cache: false })
  if (!problem) return values
  // A CRD can be larger and deeper than any values may be.
  if (!/^kind: ["']?CustomResourceDefinition/m.test(text) || UNUSUAL_BREAK.test(text)) return undefined
  if (occursMoreThan(MAX_ITEMS_IN_CRD, YAML_ITEM, text)) return undefined
  const document = yaml().parseDocument(text, { uniqueKeys: false, logLevel: 'error' })
  try {
    const crd: unknown = document.errors.length === 0 && document.toJS()
    const isCrd = isMap(crd) && crd.kind === 'CustomResourceDefinition'
    return isCrd && Object.keys(crd).every((key) => CRD_KEYS.includes(key)) ? crd : undefined
  } catch {
    // It has an alias that leads nowhere, or too many.
    return undefined
  }
}

/** The objects that a document stands for. To the client, whatever has `items` is a list, and lists may nest. */
export function itemsOf(object: ValueMap): ValueMap[] {
  const { items, apiVersion = null } = object
  const kind = textAt(object, 'kind') ?? ''
  if (!Array.isArray(items)) return kind === 'List' ? [] : [object]
  const completed = (item: Value): ValueMap => {
    if (!isMap(item)) return { text: item }
    const isBare = !textAt(item, 'kind') && !textAt(item, 'apiVersion')
    return isBare ? { ...item, apiVersion, kind: kind.replace(/List$/, '') } : item
  }
  // Helm reads the annotation of the document, and never that of an item.
  const marked = (item: ValueMap): ValueMap => (isTestHook(object) ? withValue(item, HOOK, 'test') : asApplied(item))
  return items.flatMap((item) => (item === null ? [] : itemsOf(marked(completed(item)))))
}

export function isHook(object: ValueMap): boolean {
  return textAt(object, ...HOOK) !== undefined
}

/** True for what only `helm test` creates. */
export function isTestHook(object: ValueMap): boolean {
  const events = textAt(object, ...HOOK)?.split(',')
  return events?.every((event) => /^ *test(?:-success)? *$/.test(event)) ?? false
}

/** For an object that Helm is known to apply, whatever its annotation claims. */
export function asApplied(object: ValueMap): ValueMap {
  return isTestHook(object) ? withValue(object, HOOK, undefined) : object
}

/** `Kind/name`. What has no kind is a `Document`. */
export function labelOf(object: ValueMap): string {
  const name = textAt(object, 'metadata', 'name') ?? textAt(object, 'metadata', 'generateName') ?? ''
  return `${textAt(object, 'kind') ?? 'Document'}/${name}`
}
