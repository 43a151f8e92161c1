// How much input a review may have on the main thread, for which every other request waits.
import { isSlowArchive } from '../adapters/chart-archive.ts'
import { MANY_RELEASE_KINDS, releaseAdapterOf, releaseResourceOf } from '../adapters/registry.ts'
import { recordText, type Context } from '../engine/index.ts'
import { entryOf } from '../kube/entries.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { SECRET } from '../kube/resources.ts'
import { OVERLAY } from '../policy/kinds.ts'
import { textAt } from '../values/fields.ts'
import { MAX_DEPTH, type Limits } from '../values/limits.ts'
import { mayHaveAliases, readValues } from '../values/read.ts'
import { isMap, type Value } from '../values/value.ts'

/** For the written object together with all that the review of one release reads. */
export const MAIN_THREAD_LIMITS: Limits = { nodes: 5000, characters: 256 * 1024 }

/** A further release in one object takes about as long as this many keys and values. */
export const NODES_PER_RELEASE = 200
/** A Secret's text is encoded. An overlay may be for an object with many releases. */
const ALWAYS_COUNTED = new Set([SECRET.kind, OVERLAY.kind, ...MANY_RELEASE_KINDS])

/** Most strings are this short, and hide too little to be worth a look. */
const SHORT_TEXT = 64
const MAY_EXPAND = /[[*]/
/** Any string may be YAML or a `--set` argument. There, each of these can begin a key or a value. */
const SEPARATOR = /[\n\r,:.[{]|- /g
/** `a[65000]=1` makes a list that long. */
const LIST_INDEX = /\[([-+\\\d]+)\](?=[=.[\\]|$)/g

/** False when a request can hold no YAML anchor, list index or second release, so that it is no larger than it looks. */
export function mayExpand(body: string, { kind }: ObjectRef): boolean {
  // The pattern skips ahead only while each of its alternatives is longer than one character.
  return ALWAYS_COUNTED.has(kind) || body.includes('&') || /\\u00(?:26|5b)|\[[-+\\\d]+\]/i.test(body)
}

/** The review must be done on the worker thread. */
export class TooLarge extends Error {}

/** Counts input down from a limit, and throws TooLarge past it. So counting is itself never much work. */
export class SizeLimit {
  readonly #left: Limits
  readonly #counted = new Set<object>()
  /** How many releases each overlay may be judged with. */
  #releases = 1

  constructor(limits = MAIN_THREAD_LIMITS) {
    this.#left = { ...limits }
  }

  /** Leaves out the status and most metadata, such as `managedFields`, over which no review passes. */
  count(object: KubeObject | undefined): this {
    if (!object || this.#counted.has(object)) return this
    this.#counted.add(object)
    const { nodes, characters } = this.#left
    const secret = object.kind === SECRET.kind
    const data =
      secret && isMap(object.data)
        ? Object.keys(object.data).map((key) => entryOf(object, key)?.text ?? '')
        : object.data
    const record = recordText(object) ?? null
    this.#countValue({ ...object, metadata: record, status: null, data: data ?? null }, !secret)
    const archiveField = releaseResourceOf(refOf(object))?.archiveField
    const archive = archiveField && textAt(object, 'spec', archiveField)
    if (archive && isSlowArchive(archive)) throw new TooLarge()
    if (this.#releases === 1 && MANY_RELEASE_KINDS.has(object.kind)) this.#countReleases(object, { nodes, characters })
    return this
  }

  copy(): SizeLimit {
    const copy = new SizeLimit(this.#left)
    copy.#releases = this.#releases
    return copy
  }

  /** The same objects, counted as they are read against a copy of what is left. */
  counting(objects: Context['objects']): Context['objects'] {
    const limit = this.copy()
    return {
      get(ref) {
        const lookup = objects.get(ref)
        if (lookup.state === 'found') limit.count(lookup.object)
        return lookup
      },
      overlays(...release) {
        const overlays = objects.overlays(...release)
        for (const { values } of overlays) {
          if (!limit.#counted.has(values)) for (let i = 0; i < limit.#releases; i++) limit.#countValue(values, true)
        }
        for (const { values } of overlays) limit.#counted.add(values)
        return overlays
      },
    }
  }

  /** What was counted `before` the object, such as a written overlay, is judged with each release too. */
  #countReleases(object: KubeObject, before: Limits): void {
    for (const repeated of releaseAdapterOf(refOf(object))?.repeatedInput?.(object).slice(1) ?? []) {
      this.#releases++
      this.#left.nodes -= NODES_PER_RELEASE + MAIN_THREAD_LIMITS.nodes - before.nodes
      this.#left.characters -= MAIN_THREAD_LIMITS.characters - before.characters
      this.#countValue(repeated, true)
    }
  }

  #countValue(value: Value | undefined, cache: boolean, depth = 0): void {
    if (--this.#left.nodes < 0 || depth > MAX_DEPTH) throw new TooLarge()
    if (typeof value === 'string') this.#countText(value, cache, depth)
    else if (Array.isArray(value)) for (const item of value) this.#countValue(item, cache, depth + 1)
    else if (isMap(value)) {
      for (const key in value) {
        // A key is no YAML, but it may be the path of a `--set` argument.
        if (key.length > SHORT_TEXT || key.includes('[')) this.#countText(key, cache, depth)
        this.#left.nodes--
      }
      for (const child of Object.values(value)) this.#countValue(child, cache, depth + 1)
    }
  }

  #countText(text: string, cache: boolean, depth: number): void {
    const left = this.#left
    if ((left.characters -= text.length) < 0) throw new TooLarge()
    if (text.length <= SHORT_TEXT && !MAY_EXPAND.test(text)) return
    SEPARATOR.lastIndex = 0
    while (left.nodes >= 0 && SEPARATOR.test(text)) left.nodes--
    if (text.includes('['))
      for (const [, index = ''] of text.matchAll(LIST_INDEX)) left.nodes -= Number(index.replace(/\D/g, ''))
    if (left.nodes < 0) throw new TooLarge()
    if (!mayHaveAliases(text)) return
    // Only reading it tells what aliases expand to, and a read that fails does not tell.
    const { values, problem } = readValues(text, { cache })
    if (problem) throw new TooLarge()
    this.#countValue(values, cache, depth + 1)
  }
}
