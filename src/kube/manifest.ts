// Reads what Helm renders as the Kubernetes client inside Helm does.
import { yaml } from '../base/libraries.ts'
import { occursMoreThan } from '../base/text.ts'
import { textAt } from '../values/fields.ts'
import { readValues } from '../values/read.ts'
import { withValue } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'

export interface ManifestDocument {
  text: string
  /** The template that it comes from, if Helm says so. */
  source: string
  /** For text that cannot be read, a stand-in with no kind. */
  object: ValueMap
}

/**
 * The dashes come first, so that the search can skip ahead to them. Whatever Go takes for a space may follow. A comment
 * with one of YAML's other line breaks can hide a document, so its line stays in the text, to be read or refused.
 */
const SEPARATOR =
  /---(?<=(?:^|\n)---)[ \t\v\f\r\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]*(?:#[^\n\r\x85\u2028\u2029]*\r?)?(?:\n|$)/
/** With these, or with other keys at the top, the general YAML library could read another kind than Helm does. */
const UNUSUAL_BREAK = /[\x85\u2028\u2029]|\r(?!\n)/
const CRD_KEYS = ['apiVersion', 'kind', 'metadata', 'spec', 'status']
/** Lines, and items in brackets. */
export const YAML_ITEM = /[\n,[{]/g
/** The general YAML library takes about two kilobytes for each. */
const MAX_ITEMS_IN_CRD = 100_000
const HOOK = ['metadata', 'annotations', 'helm.sh/hook']

/** The text between the separators, each of which is one line. */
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

/** Nothing for what is no list. To the client, whatever has `items` is one, and an item may leave its type to it. */
export function listedIn(object: ValueMap): ValueMap[] | undefined {
  const { items, apiVersion = null } = object
  if (!Array.isArray(items)) return undefined
  const kind = textAt(object, 'kind')?.replace(/List$/, '') ?? ''
  return items.flatMap((item): ValueMap[] => {
    if (!isMap(item)) return item === null ? [] : [{ text: item }]
    const isBare = !textAt(item, 'kind') && !textAt(item, 'apiVersion')
    return [isBare ? { ...item, apiVersion, kind } : item]
  })
}

/** The objects that a document stands for. Lists may nest. */
export function itemsOf(object: ValueMap): ValueMap[] {
  const items = listedIn(object)
  if (!items) return object.kind === 'List' ? [] : [object]
  // Helm reads the annotation of the document, and never that of an item.
  const marked = (item: ValueMap): ValueMap => (isTestHook(object) ? withValue(item, HOOK, 'test') : asApplied(item))
  return items.flatMap((item) => itemsOf(marked(item)))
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
