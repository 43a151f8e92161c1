// Probing: give keys values that can be recognised, render, and see where they turn up.
import { pathKey } from '../../images/named-image.ts'
import { wordsOf, type WordCache, type Words } from '../../images/rendered.ts'
import { withValue, type Path } from '../../values/tree.ts'
import type { Value, ValueMap } from '../../values/value.ts'
import { RenderError } from '../helm.ts'

export interface Rendering {
  manifests: string
  /** The values as the templates saw them: the chart's and its subcharts' defaults under the given ones. */
  values: ValueMap
}

/** Rejects with a RenderError when Helm refuses. Markers break most schemas, so those are checked only on request. */
export type RenderChart = (values: ValueMap, options?: { schema: boolean }) => Promise<Rendering>

export interface ReadRendering extends Rendering {
  words: Words
}

export type Render = (...args: Parameters<RenderChart>) => Promise<ReadRendering>

/** A probe changes few of a chart's objects, so each object's text is read only once. */
export function withWords(render: RenderChart): Render {
  const cache: WordCache = new Map()
  return async (values, options) => {
    const rendering = await render(values, options)
    return Object.assign(rendering, { words: wordsOf(rendering.manifests, cache) })
  }
}

export type Setting = readonly [path: Path, value: Value]

const MAX_ATTEMPTS = 24
const MARKER = /vgk(\d+)x(?:\.invalid)?/g

export function withSettings(values: ValueMap, settings: readonly Setting[]): ValueMap {
  return settings.reduce((result, [path, value]) => withValue(result, path, value), values)
}

/** Renders with as many of the items as the chart accepts together, found by halving. */
export async function renderMost<T>(
  items: readonly T[],
  attempt: (chosen: readonly T[]) => Promise<ReadRendering>,
): Promise<{ accepted: readonly T[]; rendering?: ReadRendering }> {
  let best: { accepted: readonly T[]; rendering?: ReadRendering } = { accepted: [] }
  const waiting = items.length > 0 ? [items] : []
  for (let attempts = 0, chunk; attempts < MAX_ATTEMPTS && (chunk = waiting.shift()); attempts++) {
    const accepted = [...best.accepted, ...chunk]
    try {
      best = { accepted, rendering: await attempt(accepted) }
    } catch (error) {
      if (!(error instanceof RenderError)) throw error
      const half = Math.ceil(chunk.length / 2)
      if (chunk.length > 1) waiting.push(chunk.slice(0, half), chunk.slice(half))
    }
  }
  return best
}

export interface Marked {
  /** With the markers taken out. */
  text: string
  marks: { path: Path; at: number }[]
}

/** Gives each key a marker of its own. */
export class Markers {
  readonly #paths: Path[] = []
  readonly #numbers = new Map<string, number>()

  of(path: Path): string {
    const key = pathKey(path)
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#paths.push(path) - 1)
    return `vgk${this.#numbers.get(key) ?? 0}x`
  }

  /** The value with a marker in front. It keeps its dots and slashes, so a template treats it as before. */
  mark(path: Path, value: string): Setting {
    return [path, value.replace(/^\/?/, (slash) => slash + this.of(path))]
  }

  /** A value that passes for a host, for a key that has none. */
  hostOf(path: Path): string {
    return `${this.of(path)}.invalid`
  }

  read(text: string): Marked {
    const marks: Marked['marks'] = []
    let removed = 0
    const plain = text.replace(MARKER, (marker, number: string, at: number) => {
      const path = this.#paths[Number(number)]
      if (path) marks.push({ path, at: at - removed })
      removed += marker.length
      return ''
    })
    return { text: plain, marks }
  }
}
