// The inputs, standing in for a cluster.
import { join } from 'node:path'
import { VALUE_FILE } from '../adapters/sources.ts'
import { ReverseIndex } from '../base/reverse-index.ts'
import type { Location } from '../engine/index.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import type { Position } from '../io/input-error.ts'
import type { ObjectSource } from '../io/object-source.ts'
import { displayPath } from '../io/read-file.ts'
import { foundObject, refOf, type KubeObject, type Lookup } from '../kube/object.ts'
import { isOf, refKey, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../kube/resources.ts'
import { OVERLAY } from '../policy/kinds.ts'
import type { Overlay } from '../policy/model.ts'
import { overlayKey } from '../policy/policy-store.ts'
import { textAt } from '../values/fields.ts'
import { readValues } from '../values/read.ts'
import { getAt } from '../values/tree.ts'
import { isMap } from '../values/value.ts'
import { closeness, isEncrypted, ManifestIndex } from './manifest-index.ts'
import type { Manifest } from './manifests.ts'
import { parseOurs } from './policies.ts'
import { lineInValues, locateIn } from './positions.ts'
import type { Repositories } from './repositories.ts'

export interface FileSourceOptions {
  diagnostics: Diagnostics
  repositories: Repositories
  /** Asked for whatever the inputs lack. */
  fallback?: ObjectSource | undefined
}

export interface FileOverlay {
  overlay: Overlay
  manifest: Manifest
}

export class FileSource {
  readonly index: ManifestIndex
  readonly overlays: FileOverlay[] = []
  /** Objects as admission would store them, where that differs. */
  readonly stored = new Map<Manifest, KubeObject>()
  /** The manifests that reviews have read. */
  readonly read = new Set<Manifest>()
  readonly #options: FileSourceOptions
  readonly #overlaysOf = new ReverseIndex<FileOverlay>()
  readonly #valueFiles = new Map<string, { checkout: string; lookup: Lookup }>()

  constructor(manifests: readonly Manifest[], options: FileSourceOptions) {
    this.#options = options
    this.index = new ManifestIndex(options.diagnostics, manifests)
    for (const manifest of manifests) if (isOf(OVERLAY, refOf(manifest.object))) this.#addOverlay(manifest)
  }

  /** The objects as the release in `from` sees them. */
  around(from: Manifest): ObjectSource {
    return {
      get: (ref, signal) => (isOf(VALUE_FILE, ref) ? this.#valueFile(ref) : this.#get(ref, from, signal)),
      overlays: (kind, namespace, name) => {
        const inCluster = this.#options.fallback?.overlays(kind, namespace, name) ?? []
        const key = overlayKey({ namespace, release: { kind, name } })
        const here = this.#overlaysOf.get(key).filter(({ manifest }) => this.#belongsTo(manifest, from))
        for (const { manifest } of here) this.read.add(manifest)
        const all = [...inCluster, ...here.map(({ overlay }) => overlay)]
        return [...new Map(all.map((overlay) => [overlay.name, overlay])).values()]
      },
    }
  }

  /** Nothing for a place that is not in a file. */
  locate({ object: ref, ...spot }: Location, from: Manifest): Position | undefined {
    const files = this.#valueFiles.get(refKey(ref))
    if (!files) return this.index.nearest(ref, from)?.locate(spot)
    const text = (field: string): string => textAt(foundObject(files.lookup), ...spot.field.slice(0, 2), field) ?? ''
    const [file, content, field] = [
      displayPath(join(files.checkout, text('path'))),
      text('content'),
      spot.field.slice(3),
    ]
    if (field.length === 0) return { file, line: lineInValues(content, spot) ?? 1 }
    const document = { file, value: readValues(content).values, slice: () => ({ text: content, line: 1 }) }
    return locateIn(document, { ...spot, field })
  }

  #get(ref: ObjectRef, from: Manifest, signal?: AbortSignal): Lookup | Promise<Lookup> {
    const { diagnostics, fallback } = this.#options
    const manifest = this.index.nearest(ref, from)
    if (!manifest) return fallback?.get(ref, signal) ?? { state: 'missing' }
    this.read.add(manifest)
    if ((isOf(SECRET, ref) || isOf(CONFIG_MAP, ref)) && isEncrypted(manifest)) {
      const unseen = (): Lookup => {
        const message = `${ref.kind}/${ref.name} is encrypted with SOPS, so its values are not seen`
        diagnostics.skip('unreadable', message, manifest.locate())
        return ENCRYPTED
      }
      if (!fallback) return unseen()
      return Promise.resolve(fallback.get(ref, signal)).then((live) => (foundObject(live) ? live : unseen()))
    }
    if (isOf(SECRET, ref) || isOf(CONFIG_MAP, ref)) refuseNestedEntries(manifest, diagnostics)
    return { state: 'found', object: this.stored.get(manifest) ?? manifest.object }
  }

  #valueFile(ref: ObjectRef): Lookup | Promise<Lookup> {
    const checkout = this.#options.repositories.folderOf(ref.namespace)
    if (checkout === undefined) return { state: 'unreadable', reason: 'no --repo names its repository' }
    const load = async (): Promise<Lookup> => {
      const lookup = (await import('./value-files.ts')).readValueFiles(checkout, ref)
      this.#valueFiles.set(refKey(ref), { checkout, lookup })
      return lookup
    }
    return this.#valueFiles.get(refKey(ref))?.lookup ?? load()
  }

  #addOverlay(manifest: Manifest): void {
    const parsed = parseOurs(manifest.object, (field) => manifest.locate({ field }), this.#options.diagnostics)
    if (!parsed.ok || parsed.kind !== 'ValuesOverlay') return
    const entry = { overlay: parsed.resource, manifest }
    this.overlays.push(entry)
    this.#overlaysOf.add(entry, overlayKey(entry.overlay))
  }

  /** One cluster's overlay stays out of another cluster's copy of the release. */
  #belongsTo(overlay: Manifest, release: Manifest): boolean {
    const copies = this.index.all(refOf(release.object))
    if (copies.some((copy) => closeness(overlay, copy) > closeness(overlay, release))) return false
    return this.index.nearest(refOf(overlay.object), release) === overlay
  }
}

/** Values under a key with no `|` would count as a key that has yet to arrive, and go unjudged. */
function refuseNestedEntries(manifest: Manifest, diagnostics: Diagnostics): void {
  for (const field of ['data', 'stringData']) {
    const entries = getAt(manifest.object, [field])
    for (const [key, entry] of Object.entries(isMap(entries) ? entries : {})) {
      if (!isMap(entry) && !Array.isArray(entry)) continue
      diagnostics.error(`${key} must be text; put | after its colon`, manifest.locate({ field: [field, key] }))
    }
  }
}

const ENCRYPTED: Lookup = { state: 'unreadable', reason: 'it is encrypted with SOPS' }
