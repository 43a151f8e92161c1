// Examines one release's chart: learns it if need be, renders it, and holds the policies' paths against it.
import { LRUCache } from 'lru-cache'
import { messageOf } from '../../base/errors.ts'
import { clip, oneLine } from '../../base/text.ts'
import { FetchError } from '../../charts/fetch/fetcher.ts'
import type { Capabilities, TemplateOptions } from '../../charts/helm.ts'
import { RendererError, type Renderer } from '../../charts/renderer/client.ts'
import { unknownPaths } from '../../charts/unknown-paths.ts'
import type { Installation } from '../../cluster/installation.ts'
import type { Finding } from '../../engine/index.ts'
import { pulledImage } from '../../images/copy-list.ts'
import { splitVersion } from '../../images/reference.ts'
import { isEqual, type ValueMap } from '../../values/value.ts'
import { digestOf } from '../subject.ts'
import type { Archive, Archives } from './archives.ts'
import type { LearntProfile, LearntProfiles } from './learnt-profiles.ts'
import { findingOf, isReported, straysAmong, type StrayImage } from './strays.ts'
import type { ChartUse, SafeValues } from './use.ts'

export const LEARNING_OUTCOMES = ['learnt', 'merged', 'failed'] as const
export type LearningOutcome = (typeof LEARNING_OUTCOMES)[number]

export interface ChartFault {
  reason: 'ChartNotFetched' | 'ChartNotLearnt' | 'ChartNotRendered'
  message: string
}

export interface Examination {
  /** The name of the learnt profile that is for this archive. */
  profile?: string
  fault?: ChartFault
  /** The images that a render shows outside the mirror. Absent when there was no render. */
  strays?: Finding[]
  /** Absent when the chart could not be read. */
  unknownPaths?: { policy: string; message: string }[]
}

export interface ExaminerOptions extends Installation {
  renderer: Renderer | undefined
  archives: Archives
  profiles: LearntProfiles
  signal: AbortSignal
  onLearning: (outcome: LearningOutcome, seconds: number) => void
}

type Described = Awaited<ReturnType<Renderer['shape']>>

const FAULTS: Record<ChartFault['reason'], string> = {
  ChartNotFetched: "Its chart cannot be fetched, so the chart's own images may stay outside the mirror",
  ChartNotLearnt: "Its chart cannot be learnt, so the chart's own images may stay outside the mirror",
  ChartNotRendered: 'Its chart cannot be rendered with its values, so its images are not checked',
}
const NO_RENDERER = 'the controller runs without --renderer'
const SHAPES_BYTES = 8 * 2 ** 20
const CAPABILITIES_MS = 300_000

export class Examiner {
  readonly #options: ExaminerOptions
  /** By the archive's digest, as is `#turns`. */
  readonly #shapes = new LRUCache<string, Described>({
    maxSize: SHAPES_BYTES,
    sizeCalculation: (described) => JSON.stringify(described).length,
  })
  readonly #turns = new Map<string, Promise<unknown>>()
  #capabilities: { until: number; value: Capabilities } | undefined

  constructor(options: ExaminerOptions) {
    this.#options = options
  }

  async examine(use: ChartUse): Promise<Examination> {
    const { renderer, archives } = this.#options
    if (!renderer) return { fault: faultOf('ChartNotLearnt', NO_RENDERER) }
    const result: Examination = {}
    let step: ChartFault['reason'] = 'ChartNotFetched'
    try {
      const archive = await archives.get(use.sourceKey, use.source)
      step = 'ChartNotLearnt'
      const learnt = use.learns ? await this.#inTurn(archive, () => this.#profileFor(renderer, use, archive)) : undefined
      result.profile = learnt?.profile.name
      step = 'ChartNotRendered'
      result.unknownPaths = await this.#unknownPaths(renderer, use, archive)
      // A new profile changes what is to be stored, and the review that follows asks again.
      if (use.mirrors.length === 0 || !use.upToDate || learnt?.isNew) return result

      const strays = await this.#straysOf(renderer, use, archive)
      step = 'ChartNotLearnt'
      if (learnt && (await this.#inTurn(archive, () => this.#learnMore(renderer, use, archive, strays)))) return result
      return { ...result, strays: strays.filter((stray) => !isReported(stray, use)).map((stray) => findingOf(stray, use)) }
    } catch (error) {
      if (!(error instanceof FetchError)) return { ...result, fault: faultOf(step, messageOf(error)) }
      const causes = use.awaiting === undefined || use.source.type === 'none' ? [] : [use.awaiting]
      return { ...result, fault: faultOf('ChartNotFetched', [...causes, error.message].join(', and ')) }
    }
  }

  async #unknownPaths(renderer: Renderer, use: ChartUse, archive: Archive): Promise<Examination['unknownPaths']> {
    if (use.policies.length === 0) return []
    const { name, version, shape } = await this.#inTurn(archive, async () => {
      const described =
        this.#shapes.get(archive.digest) ??
        (await renderer.shape(await archive.bytes(), await this.#templateOptions(use), this.#options.signal))
      this.#shapes.set(archive.digest, described)
      return described
    })
    return use.policies.flatMap(({ name: policy, spec }) =>
      unknownPaths(spec, shape, `${name} ${version}`).map(({ message }) => ({ policy, message: clip(oneLine(message)) })),
    )
  }

  async #profileFor(
    renderer: Renderer,
    use: ChartUse,
    archive: Archive,
  ): Promise<{ profile: LearntProfile; isNew: boolean }> {
    const { profiles } = this.#options
    const { origin } = use
    if (origin === undefined) throw new FetchError('it is not known where the chart comes from')
    const ofArchive = profiles.all().filter(({ spec }) => spec.digest === archive.digest)
    const own = ofArchive.find(({ spec }) => spec.origin === origin)
    if (own) return { profile: own, isNew: false }
    const [twin] = ofArchive
    const profile = await (twin ? profiles.put({ ...twin.spec, origin }, twin.tried) : this.#learn(renderer, use, archive))
    return { profile, isNew: true }
  }

  /** Each set of values, and each image, is worth one learning. True when the profile has changed. */
  async #learnMore(renderer: Renderer, use: ChartUse, archive: Archive, strays: readonly StrayImage[]): Promise<boolean> {
    const { profile } = await this.#profileFor(renderer, use, archive)
    const markOf = ({ image }: { image: string }): string => digestOf(splitVersion(image)[0])
    const fixed = (profile.spec.unreachable ?? []).flatMap(({ image, use }) => (use ?? 'default') === 'default' ? pulledImage(image) : [])
    const settled = new Set([...profile.tried, ...fixed.map(markOf)])
    const untried = strays.filter((stray) => !stray.incidental && !settled.has(markOf(stray)))
    // Under Audit nothing is written, so every image is outside whatever we know.
    const writes = use.mirrors.some(({ action }) => action !== 'Audit')
    if (untried.length === 0 || !writes || profile.tried.includes(digestOf(use.seed().withoutSecrets))) return false
    const merged = await this.#learn(renderer, use, archive, {
      ...profile,
      tried: [...profile.tried, ...untried.map(markOf)],
    })
    return !isEqual(merged.spec, profile.spec)
  }

  async #learn(renderer: Renderer, use: ChartUse, archive: Archive, known?: LearntProfile): Promise<LearntProfile> {
    const { profiles, log, signal, onLearning } = this.#options
    const [bytes, options, seed] = [await archive.bytes(), await this.#templateOptions(use), use.seed()]
    const started = performance.now()
    let outcome: LearningOutcome = 'failed'
    try {
      const { profile, shape } = await withAndWithoutMasks(seed, (values) =>
        renderer.learn(bytes, { ...options, seeds: [values], known: known?.spec, bundled: use.bundled() }, signal),
      )
      this.#shapes.set(archive.digest, { name: profile.chart, version: profile.learnedFrom ?? '', shape })
      const spec = { ...profile, digest: archive.digest, origin: use.origin }
      const stored = await profiles.put(spec, [...(known?.tried ?? []), digestOf(seed.withoutSecrets)])
      outcome = known ? 'merged' : 'learnt'
      log.info({ chart: spec.chart, version: spec.learnedFrom, profile: stored.name, outcome }, 'learnt a chart')
      return stored
    } finally {
      onLearning(outcome, (performance.now() - started) / 1000)
    }
  }

  async #straysOf(renderer: Renderer, use: ChartUse, archive: Archive): Promise<StrayImage[]> {
    const [bytes, options] = [await archive.bytes(), await this.#templateOptions(use)]
    const pulled = await withAndWithoutMasks(use.request().values(() => undefined), (values) =>
      renderer.images(bytes, values, options, this.#options.signal),
    )
    return straysAmong(pulled, use)
  }

  async #templateOptions({ request }: ChartUse): Promise<TemplateOptions> {
    if (!this.#capabilities || this.#capabilities.until < performance.now()) {
      const value = await this.#options.client.capabilities()
      this.#capabilities = { value, until: performance.now() + CAPABILITIES_MS }
    }
    const cluster = this.#capabilities.value
    const { releaseName, namespace, kubeVersion = cluster.kubeVersion, apiVersions = cluster.apiVersions } = request()
    return { releaseName, namespace, kubeVersion, apiVersions }
  }

  /** One archive can come from several places at once, and is learnt for the first. */
  #inTurn<T>({ digest }: Archive, work: () => Promise<T>): Promise<T> {
    const turn = (this.#turns.get(digest) ?? Promise.resolve()).then(work, work)
    this.#turns.set(digest, turn)
    return turn.finally(() => this.#turns.get(digest) === turn && this.#turns.delete(digest))
  }
}

/** A chart may require a value that only a Secret sets. Then the mask stands in for it. */
async function withAndWithoutMasks<T>({ masked, withoutSecrets }: SafeValues, render: (values: ValueMap) => Promise<T>): Promise<T> {
  try {
    return await render(withoutSecrets)
  } catch (error) {
    if (!(error instanceof RendererError) || isEqual(withoutSecrets, masked)) throw error
    return render(masked)
  }
}

function faultOf(reason: ChartFault['reason'], cause: string): ChartFault {
  return { reason, message: clip(`${FAULTS[reason]}: ${oneLine(cause)}`) }
}
