// Builds layers from the ConfigMaps and Secrets that a release refers to.
import { entryOf } from '../kube/entries.ts'
import type { KubeObject, ObjectReader } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'
import { HELM_RELEASE_SECRET, SECRET } from '../kube/resources.ts'
import { MAX_CHARACTERS } from '../values/limits.ts'
import { budgetProblem, readValues, type ReadBudget, type Reading } from '../values/read.ts'
import { invalidLayer, parsedLayer, type Site } from './layers.ts'
import type { Layer } from './model.ts'

/** Each one is a read from the API server while a write waits. */
export const MAX_SOURCES = 100

export interface SourceKey {
  ref: ObjectRef
  key: string
  optional: boolean
}

/** Where one object's sources come from, and how much of them may still be read. */
export interface SourceReader {
  view: ObjectReader
  texts: ReadBudget
}

type Reader = 'helm' | 'helm3'

/** A review reads its layers several times. A Secret stays out of the shared cache, and its reading goes with it. */
const readings = new WeakMap<KubeObject, Map<string, ReadBudget & { reading: Reading }>>()

function readOnce(object: KubeObject, key: string, text: string, reader: Reader, budget: ReadBudget): Reading {
  if (object.kind !== SECRET.kind) return readValues(text, { reader, budget })
  const known = readings.get(object) ?? new Map<string, ReadBudget & { reading: Reading }>()
  const cost = { spent: 0 }
  const read = known.get(`${reader} ${key}`) ?? {
    reading: readValues(text, { reader, cache: false, budget: cost }),
    ...cost,
  }
  readings.set(object, known.set(`${reader} ${key}`, read))
  budget.spent += read.spent
  return read.reading
}

/** `reference` is the entry in the release object; a layer that cannot be read is reported there. */
export function sourceLayer(
  reference: Site,
  { ref, key, optional }: SourceKey,
  { view, texts }: SourceReader,
  parse: Reader | ((site: Site, text: string) => Layer),
): Layer {
  const site: Site = { ...reference, source: `${ref.kind}/${ref.name}`, secret: ref.kind === SECRET.kind }
  const content = `${refKey(ref)}/${key}`
  const surplus = budgetProblem(texts)
  if (surplus) return invalidLayer(site, surplus, content)
  const lookup = view.get(ref)
  if (lookup.state === 'unreadable') {
    return { ...site, values: {}, unread: { state: 'opaque', reason: lookup.reason, content } }
  }
  const object = lookup.state === 'found' ? lookup.object : undefined
  if (site.secret && object?.type === HELM_RELEASE_SECRET) {
    return invalidLayer(site, "it is one of Helm's release Secrets, whose changes are not reviewed", content)
  }
  const entry = object && entryOf(object, key)
  if (entry) {
    const found = { ...site, place: { object: ref, field: [entry.field, key] } }
    if (typeof parse !== 'function')
      return parsedLayer(found, entry.text, readOnce(object, key, entry.text, parse, texts))
    texts.spent += entry.text.length / MAX_CHARACTERS
    return parse(found, entry.text)
  }
  if (optional) return { ...site, values: {} }
  const reason = object ? `has no key ${key}` : 'does not exist'
  return { ...site, values: {}, unread: { state: 'absent', reason, content } }
}

/** Not a cluster's kind: files in a Git repository, named by its URL as the namespace and a path or glob as the name. */
export const VALUE_FILE = { group: 'valuesguard.dev', kind: 'ValueFile' }
