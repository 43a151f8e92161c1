// The record of a revision that Helm keeps in a Secret or a ConfigMap. Mirrors decodeRelease in
// https://github.com/helm/helm/blob/main/pkg/storage/driver/util.go
import { gunzipSync } from 'node:zlib'
import { digestOf } from '../adapters/archive-source.ts'
import { once } from '../base/once.ts'
import { occursMoreThan } from '../base/text.ts'
import type { HelmRecord, RecordContent, RecordLabels, UnreadRecord } from '../engine/index.ts'
import { asApplied, documentsOf, textsOf, YAML_ITEM } from '../kube/manifest.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { SECRET } from '../kube/resources.ts'
import { listAt, textAt } from '../values/fields.ts'
import { limitProblem, MAX_NODES } from '../values/limits.ts'
import { mayHaveAliases, readValues } from '../values/read.ts'
import { getAt } from '../values/tree.ts'
import { isEqual, isMap, ValuesError, type Value, type ValueMap } from '../values/value.ts'
import { withoutSchemas } from './crd-outline.ts'
import { parseRecordJson } from './record-json.ts'

const MIB = 2 ** 20
const MAX_EXPANDED_MIB = 32
/** Of the manifest and the hooks, without the schemas of CRDs. More could not be judged before a review times out. */
const MAX_MANIFEST_MIB = 4
const MAX_DOCUMENTS = 5000
/** Lines and items in brackets, in all the CRDs of a record whose schemas a rule reads. */
const MAX_CRD_ITEMS = 1_000_000

const CORRUPT = 'it is corrupt'
const GZIP = Buffer.from([0x1f, 0x8b, 0x08])

export interface OpenedRecord extends HelmRecord {
  /** The manifest, then each hook after its events. Empty for a record that cannot be read. */
  texts: string[]
}

/** The objects by their document's text. Both may be secret, so it must not outlive a review. */
export type ParsedDocuments = Map<string, ValueMap[]>

/** The release, or what is wrong with it. The libraries' own messages would quote the Secret. */
export function decodeReleaseRecord(
  object: KubeObject,
  mostMiB = MAX_EXPANDED_MIB,
): { release: ValueMap; values: ValueMap } | string {
  const stored = textAt(object, 'data', 'release') ?? ''
  // Helm encodes in base64, and for a Secret the API server does so again.
  const bytes = Buffer.from(object.kind === SECRET.kind ? Buffer.from(stored, 'base64').toString() : stored, 'base64')
  let release: Value
  try {
    const isPacked = bytes.subarray(0, GZIP.length).equals(GZIP)
    const json = isPacked ? gunzip(bytes, mostMiB * MIB) : bytes
    release = parseRecordJson(json)
  } catch (error) {
    if (error instanceof ValuesError) return error.message
    return error instanceof RangeError ? `it expands past the limit of ${mostMiB} MiB` : CORRUPT
  }
  const values = getAt(release, ['config']) ?? {}
  if (!isMap(release) || !isMap(release.info) || !isMap(values)) return CORRUPT
  return limitProblem(values)?.message ?? { release, values }
}

/** The last four bytes claim the expanded size. A chunk of that size saves a copy, if it is well within the limit. */
function gunzip(bytes: Buffer, maxOutputLength: number): Buffer {
  const claimed = bytes.length < 4 ? 0 : bytes.readUInt32LE(bytes.length - 4)
  const chunkSize = Math.min(Math.max(claimed + 1, MIB / 8), maxOutputLength / 4)
  return gunzipSync(bytes, { maxOutputLength, chunkSize })
}

/** Helm finds its records by this label, whatever their name or type. */
export function isReleaseRecord(object: KubeObject | undefined): boolean {
  return textAt(object, 'metadata', 'labels', 'owner') === 'helm' && getAt(object, ['data', 'release']) !== undefined
}

export function recordLabelsOf(object: KubeObject): RecordLabels {
  const label = (name: string): string => textAt(object, 'metadata', 'labels', name) ?? ''
  return { ref: refOf(object), release: label('name'), revision: Number(label('version')), status: label('status') }
}

/** Parses only YAML with aliases until objects are asked for. Records that share `parsed` parse a document that both have once. */
export function openRecord(object: KubeObject, mostMiB?: number, parsed: ParsedDocuments = new Map()): OpenedRecord {
  const labels = recordLabelsOf(object)
  const unread = (content: UnreadRecord): OpenedRecord => ({ ...labels, content, texts: [] })
  const decoded = decodeReleaseRecord(object, mostMiB)
  if (typeof decoded === 'string') return unread({ problem: decoded, oversize: decoded !== CORRUPT })

  const { release, values } = decoded
  const { manifest = '', hooks = [] } = release
  const chart = textAt(release, 'chart', 'metadata', 'name')
  if (typeof manifest !== 'string' || !Array.isArray(hooks) || !hooks.every(isHook) || !hasPlainKeys(release) || !chart)
    return unread({ problem: CORRUPT })
  if (release.name !== labels.release || release.version !== labels.revision)
    return unread({ problem: 'its labels name another release or revision than its content' })

  const applied = hooks.filter((hook) => hook.events.some((event) => event !== 'test')).map((hook) => hook.manifest)
  const documents = [manifest, ...applied].flatMap(textsOf)
  const outlines = documents.map(withoutSchemas)
  if (documents.length > MAX_DOCUMENTS)
    return unread({ problem: `it has more documents than the limit of ${MAX_DOCUMENTS}`, oversize: true })
  if (areLongerThan(Math.min(MAX_MANIFEST_MIB, mostMiB ?? Infinity) * MIB, outlines))
    return unread({ problem: `its manifest is longer than the limit of ${MAX_MANIFEST_MIB} MiB`, oversize: true })

  const [whole, outlined] = [once(() => objectsWithSchemas(documents, outlines, parsed)), once(() => objectsIn(outlines, parsed))]
  const content: RecordContent = {
    namespace: textAt(release, 'namespace') ?? labels.ref.namespace,
    chart,
    version: textAt(release, 'chart', 'metadata', 'version'),
    values,
    objects: (withSchemas) => (withSchemas ? whole() : outlined()),
  }
  return { ...labels, content, texts: [manifest, ...hooks.flatMap((hook) => [hook.events.join(), hook.manifest])] }
}

/** A document with aliases counts as expanded, since thousands of short ones could stand for gigabytes. */
function areLongerThan(limit: number, documents: readonly string[]): boolean {
  let left = limit
  return documents.some((text) => {
    if ((left -= text.length) < 0) return true
    if (!mayHaveAliases(text)) return false
    const { values, problem } = readValues(text, { cache: false })
    // A read that fails may have expanded to its limit first.
    return (left -= problem ? MAX_NODES : Math.max(0, JSON.stringify(values).length - text.length)) < 0
  })
}

/** True when Helm would apply the same from both: they differ in status, times and the like. */
export function isSameRevision(a: OpenedRecord, b: OpenedRecord): boolean {
  const essence = ({ release, content, texts }: OpenedRecord): Value =>
    'problem' in content
      ? [release, content.oversize === true]
      : [release, content.namespace, content.chart, content.values, texts]
  return isEqual(essence(a), essence(b))
}

/** The record's list of hooks decides what is a test, whatever an annotation says. */
function objectsIn(documents: readonly string[], parsed: ParsedDocuments): ValueMap[] {
  return documents.flatMap((text) => {
    const objects = parsed.get(text) ?? documentsOf(text).map(({ object }) => asApplied(object))
    parsed.set(text, objects)
    return objects
  })
}

/** Past the limit, a document with no kind stands for the schemas, which is a finding of any rule. */
function objectsWithSchemas(documents: readonly string[], outlines: readonly string[], parsed: ParsedDocuments): ValueMap[] {
  const text = documents.filter((document, i) => document !== outlines[i]).join('\n')
  if (!occursMoreThan(MAX_CRD_ITEMS, YAML_ITEM, text)) return objectsIn(documents, parsed)
  return [...objectsIn(outlines, parsed), { metadata: { name: `CRDs of more than ${MAX_CRD_ITEMS} items` }, digest: digestOf(text) }]
}

function isHook(hook: Value): hook is ValueMap & { manifest: string; events: string[] } {
  const events = listAt(hook, 'events')
  const hasEvents = events.length > 0 && events.every((event) => typeof event === 'string')
  return isMap(hook) && hasPlainKeys(hook) && typeof hook.manifest === 'string' && hasEvents
}

/** Go would take `Manifest` for `manifest`, and we would not. */
function hasPlainKeys(map: ValueMap): boolean {
  return Object.keys(map).every((key) => /^[a-z\d_-]+$/.test(key))
}
