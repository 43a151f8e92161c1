// The ChartProfiles that this installation has learnt, one for each archive and origin.
import { setTimeout as sleep } from 'node:timers/promises'
import { ApiError, hasStatus } from '../../cluster/api-error.ts'
import type { ClusterCache } from '../../cluster/cache.ts'
import type { Installation } from '../../cluster/installation.ts'
import type { KubeObject } from '../../kube/object.ts'
import { CHART_PROFILES, GROUP, type ChartProfileSpec } from '../../policy/kinds.ts'
import { textAt } from '../../values/fields.ts'
import { isEqual, type ValueMap } from '../../values/value.ts'
import { digestOf } from '../subject.ts'

export interface LearntProfile {
  name: string
  spec: ChartProfileSpec
  /** Digests of the seeds and images that a learning was already spent on. */
  tried: readonly string[]
}

const LEARNT_BY = `${GROUP}/learnt-by`
const TRIED = `${GROUP}/tried`
const MAX_TRIED = 200
const POLL_MS = 20
const ARRIVAL_MS = 10_000

export class LearntProfiles {
  readonly #scope: Installation & { cache: ClusterCache }

  constructor(scope: Installation & { cache: ClusterCache }) {
    this.#scope = scope
  }

  all(): LearntProfile[] {
    return [...this.#scope.cache.store.all()].flatMap(({ object, parsed }) =>
      parsed.ok && parsed.kind === 'ChartProfile' && textAt(object, 'metadata', 'labels', LEARNT_BY) === this.#scope.name
        ? profileIn(object)
        : [],
    )
  }

  /** Resolves once our own watch has it, so that the next review goes by it. */
  async put(spec: ChartProfileSpec, allTried: readonly string[]): Promise<LearntProfile> {
    const { client, cache, name: installation } = this.#scope
    const chart = (spec.chart.toLowerCase().match(/[a-z\d]+/g) ?? []).join('-').slice(0, 40)
    const name = `learnt-${chart}-${digestOf(installation, spec.origin, spec.digest)}`
    const labels = { ...labelsMeeting(cache.selector ?? ''), [LEARNT_BY]: installation }
    const annotations = { [TRIED]: allTried.slice(-MAX_TRIED).join() }
    const object = { metadata: { name, labels, annotations }, spec: spec as ValueMap }
    const stored = profileIn(await client.apply(CHART_PROFILES, object))
    const hasArrived = (seen: LearntProfile): boolean =>
      seen.name === name && seen.tried.join() === stored.tried.join() && isEqual(seen.spec, stored.spec)
    const started = performance.now()
    while (!this.all().some(hasArrived)) {
      if (performance.now() - started > ARRIVAL_MS) {
        throw new ApiError(0, `the ChartProfile ${name} is stored, but is invalid or does not meet --policy-selector`)
      }
      await sleep(POLL_MS)
    }
    return stored
  }

  async delete(name: string): Promise<void> {
    try {
      await this.#scope.client.delete(CHART_PROFILES, '', name)
    } catch (error) {
      if (!hasStatus(error, 404)) throw error
    }
  }
}

function profileIn(object: KubeObject): LearntProfile {
  const tried = textAt(object, 'metadata', 'annotations', TRIED)?.split(',') ?? []
  return { name: object.metadata.name, spec: object.spec as ChartProfileSpec, tried }
}

/** Labels that a selector such as `a=b,c in (d,e),f` takes. A negative term needs none. */
export function labelsMeeting(selector: string): Record<string, string> {
  const labels = new Map<string, string>()
  for (const term of selector.match(/(?:[^,(]|\([^)]*\))+/g) ?? []) {
    const [, key, value] = /^\s*([\w./-]+)(?:\s*$|(?:\s*==?|\s+in\s*\()\s*([\w.-]*))/.exec(term) ?? []
    if (key !== undefined) labels.set(key, value ?? labels.get(key) ?? 'true')
  }
  return Object.fromEntries(labels)
}
