// Builds layers from the ConfigMaps and Secrets that a release refers to.
import { getAt } from '../values/tree.ts'
import { invalidLayer, parsedLayer, type Site } from './layers.ts'
import type { Layer } from './model.ts'
import { refKey, type KubeObject, type ObjectRef, type ObjectView } from './object.ts'
import { SECRET } from './resources.ts'

/** Each one is a read from the API server while a write waits. */
export const MAX_SOURCES = 100

export interface SourceKey {
  ref: ObjectRef
  key: string
  optional: boolean
}

export function isHelmReleaseSecret(object: KubeObject): boolean {
  return object.kind === SECRET.kind && object.type === 'helm.sh/release.v1'
}

/** The text under a key of a ConfigMap or Secret, and the field that holds it. */
export function entryOf(object: KubeObject, key: string): { text: string; field: string } | undefined {
  const secret = object.kind === SECRET.kind
  for (const field of secret ? ['stringData', 'data'] : ['data']) {
    const text = getAt(object, [field, key])
    if (typeof text !== 'string') continue
    return { field, text: secret && field === 'data' ? Buffer.from(text, 'base64').toString() : text }
  }
  return undefined
}

/** `reference` is the entry in the release object; a layer that cannot be read is reported there. */
export function sourceLayer(
  reference: Site,
  { ref, key, optional }: SourceKey,
  view: ObjectView,
  parse: (site: Site, text: string) => Layer = parsedLayer,
): Layer {
  const site: Site = { ...reference, source: `${ref.kind}/${ref.name}`, secret: ref.kind === SECRET.kind }
  const content = `${refKey(ref)}/${key}`
  const lookup = view.get(ref)
  if (lookup.state === 'unreadable') {
    return { ...site, values: {}, unread: { state: 'opaque', reason: lookup.reason, content } }
  }
  const object = lookup.state === 'found' ? lookup.object : undefined
  if (object && isHelmReleaseSecret(object)) {
    return invalidLayer(site, "it is one of Helm's release Secrets, whose changes are not reviewed", content)
  }
  const entry = object && entryOf(object, key)
  if (entry) return parse({ ...site, place: { object: ref, field: [entry.field, key] } }, entry.text)
  if (optional) return { ...site, values: {} }
  const reason = object ? `has no key ${key}` : 'does not exist'
  return { ...site, values: {}, unread: { state: 'absent', reason, content } }
}
