// Keeps each governed release's chart examined, apart from the reviews, and drops the profiles that none uses.
import { messageOf } from '../../base/errors.ts'
import { ReverseIndex } from '../../base/reverse-index.ts'
import { Renderer } from '../../charts/renderer/client.ts'
import type { ClusterCache } from '../../cluster/cache.ts'
import type { Installation } from '../../cluster/installation.ts'
import { refOfKey } from '../../kube/reference.ts'
import { assess, type PartFinding } from '../assess.ts'
import { backoffMs, WorkQueue } from '../queue.ts'
import { principalOf, reviewAfresh } from '../subject.ts'
import { Archives, type ArchivesOptions } from './archives.ts'
import { Examiner, type ChartFault, type Examination, type ExaminerOptions } from './examiner.ts'
import { fetcherFor, type FetchOptions } from './fetching.ts'
import { LearntProfiles } from './learnt-profiles.ts'
import type { ChartUse } from './use.ts'

export interface ChartOptions extends FetchOptions, Pick<ArchivesOptions, 'refreshMs'> {
  /** The renderer's socket. */
  renderer?: string
}

export interface ChartTrackerOptions extends Installation, Pick<ExaminerOptions, 'onLearning'> {
  charts: ChartOptions
  cache: ClusterCache
  isOpen: () => boolean
  /** The subject needs another review. */
  onChange: (key: string) => void
}

/** What is known of a subject's charts. */
export interface ChartAccount {
  findings: PartFinding[]
  faults: (ChartFault & { part?: string })[]
  unknownPaths: NonNullable<Examination['unknownPaths']>
  /** True while a chart has yet to be held against the policies. */
  unread: boolean
  /** The same for a chart under `learn`, which may have had findings before a restart. */
  unrendered: boolean
}

/** One release of a subject. It holds digests and names, never values or an archive. */
interface Tracked extends Pick<ChartUse, 'part' | 'sourceKey' | 'origin' | 'fingerprint' | 'learns' | 'awaiting'> {
  key: string
  mirrored: boolean
  last?: Examination & Pick<ChartUse, 'fingerprint' | 'sourceKey'>
  /** The last profile that it had. It stays until there is another. */
  profile?: string
  failures: number
  /** When it is examined again although nothing has changed. */
  retryAt: number
}

const PARALLEL_SOURCES = 8
/** A release that is deleted and made again, as by a move between folders, finds its profile still there. */
const UNUSED_MS = 5000
/** The back-off starts at two seconds. */
const HEAD_START = 2
/** About fifteen seconds, for another controller to fetch its copy. */
const QUIET_FAILURES = 3

export class ChartTracker {
  readonly #options: ChartTrackerOptions
  readonly #tracked = new Map<string, Tracked[]>()
  readonly #bySource = new ReverseIndex<Tracked>()
  readonly #unusedSince = new Map<string, number>()
  readonly #stopping = new AbortController()
  readonly #archives: Archives
  readonly #profiles: LearntProfiles
  readonly #examiner: Examiner
  /** Of sources, so that a slow one takes one place however many releases use it. */
  readonly #queue: WorkQueue

  constructor(options: ChartTrackerOptions) {
    const { charts, client, log, isOpen } = options
    const { signal } = this.#stopping
    this.#options = options
    const archives = (this.#archives = new Archives({ ...charts, fetcher: () => fetcherFor(charts, client), signal }))
    const profiles = (this.#profiles = new LearntProfiles(options))
    const renderer = charts.renderer === undefined ? undefined : new Renderer(charts.renderer)
    this.#examiner = new Examiner({ ...options, renderer, archives, profiles, signal })
    this.#queue = new WorkQueue({
      concurrency: PARALLEL_SOURCES,
      isOpen,
      work: (sourceKey) => this.#work(sourceKey),
      onError: (_source, error) => {
        if (!signal.aborted) log.error({ err: error }, 'cannot examine a chart; retrying')
      },
    })
  }

  get depth(): number {
    return this.#queue.depth
  }

  get failingReleases(): number {
    return [...this.#tracked.values()].flat().filter((one) => faultOf(one)).length
  }

  /** Notes what a subject needs now, and answers at once with what is known so far. */
  track(key: string, allUses: readonly ChartUse[]): ChartAccount {
    const uses = allUses.filter(({ mirrors }) => mirrors.length > 0 || this.#options.charts.renderer !== undefined)
    const before = this.#tracked.get(key) ?? []
    const oldSources = before.map(({ sourceKey }) => sourceKey)
    for (const one of before) this.#bySource.set(one, [])
    const all = uses.map(({ part, sourceKey, origin, fingerprint, learns, awaiting, mirrors }) => {
      const wanted = { key, part, sourceKey, origin, fingerprint, learns, awaiting, mirrored: mirrors.length > 0 }
      const one: Tracked = Object.assign(before.find((old) => old.part === part) ?? { failures: 0, retryAt: 0 }, wanted)
      this.#bySource.add(one, sourceKey)
      if (one.last?.sourceKey !== sourceKey) one.failures = 0
      if (isDue(one)) this.#queue.add(sourceKey)
      return one
    })
    for (const source of oldSources) if (this.#bySource.get(source).length === 0) this.#queue.add(source)
    if (all.length > 0) this.#tracked.set(key, all)
    else this.#tracked.delete(key)
    return accountOf(all)
  }

  /** Call it only while every release has been reviewed. */
  async collectGarbage(): Promise<void> {
    const learning = [...this.#tracked.values()].flat().filter(({ learns }) => learns)
    const names = new Set(learning.map(({ profile }) => profile))
    const unsettled = learning.filter(({ last, sourceKey }) => last?.profile === undefined || last.sourceKey !== sourceKey)
    const origins = new Set(unsettled.map(({ origin }) => origin))
    const unused = this.#profiles.all().filter(({ name, spec }) => !names.has(name) && !origins.has(spec.origin))
    const since = new Map(this.#unusedSince)
    this.#unusedSince.clear()
    for (const { name } of unused) this.#unusedSince.set(name, since.get(name) ?? performance.now())
    for (const [name, at] of this.#unusedSince) {
      if (performance.now() - at < UNUSED_MS || !this.#options.isOpen()) continue
      try {
        await this.#profiles.delete(name)
      } catch (error) {
        this.#options.log.warn({ name, reason: messageOf(error) }, 'cannot delete an unused profile')
      }
      this.#unusedSince.delete(name)
    }
  }

  wake(): void {
    this.#queue.wake()
  }

  stop(): Promise<void> {
    this.#stopping.abort()
    return this.#queue.stop()
  }

  async #work(sourceKey: string): Promise<void> {
    const users = (): Tracked[] => this.#bySource.get(sourceKey)
    if (users().length > 0 && (await this.#archives.hasMoved(sourceKey))) for (const one of users()) one.retryAt = 0
    for (const one of users()) {
      if (!this.#options.isOpen()) {
        this.#queue.add(sourceKey)
        return
      }
      if (isDue(one)) await this.#examine(one)
    }
    if (users().length === 0) {
      this.#archives.forget(sourceKey)
      return
    }
    const next = users().reduce((at, { retryAt }) => Math.min(at, retryAt), this.#archives.refreshAt(sourceKey))
    if (next < Infinity) this.#queue.add(sourceKey, Math.max(1, next - performance.now()))
  }

  async #examine(one: Tracked): Promise<void> {
    const { namespace, log, onChange } = this.#options
    const { result: use } = await reviewAfresh(one.key, this.#options, (context) => {
      const principal = principalOf(one.key, context.objects)
      return principal && assess(principal, context, namespace).charts.find(({ part }) => part === one.part)
    })
    if (use?.sourceKey === one.sourceKey) {
      const { fingerprint, sourceKey } = use
      const result = await this.#examiner.examine(use)
      if (this.#stopping.signal.aborted) return
      const { fault, profile, strays } = result
      const wasFailing = faultOf(one) !== undefined
      // What we last saw stands until we see more, so that reports and conditions do not flicker.
      const unchanged = one.last?.fingerprint === fingerprint ? one.last : undefined
      one.last = { unknownPaths: unchanged?.unknownPaths, ...result, fingerprint, sourceKey, strays: strays ?? (fault ? undefined : one.last?.strays) }
      one.profile = profile ?? one.profile
      one.failures = fault ? one.failures + 1 : 0
      // The cause may quote values, so it goes to the team and not to the log.
      if (fault) {
        const level = faultOf(one) && !wasFailing ? 'warn' : 'debug'
        log[level]({ ...refOfKey(one.key), reason: fault.reason }, 'cannot examine a chart; backing off')
      }
      const awaitsRender = one.mirrored && use.upToDate && !strays
      one.retryAt = fault ? performance.now() + backoffMs(one.failures + HEAD_START) : awaitsRender ? 0 : Infinity
    } else one.retryAt = performance.now() + backoffMs(HEAD_START)
    onChange(one.key)
  }
}

function isDue({ last, fingerprint, retryAt }: Tracked): boolean {
  return last?.fingerprint !== fingerprint || retryAt <= performance.now()
}

/** Without `learn`, nobody has asked for the chart to be within reach. */
function faultOf({ mirrored, awaiting, failures, last }: Tracked): ChartFault | undefined {
  const mayPass = awaiting !== undefined && last?.fault?.reason === 'ChartNotFetched' && failures <= QUIET_FAILURES
  return mirrored && !mayPass ? last?.fault : undefined
}

function accountOf(all: readonly Tracked[]): ChartAccount {
  const partOf = ({ part }: Tracked): { part?: string } => ({ part: part || undefined })
  return {
    findings: all.flatMap((one) =>
      one.mirrored ? (one.last?.strays ?? []).map((finding) => ({ ...finding, ...partOf(one) })) : [],
    ),
    faults: all.flatMap((one) => {
      const fault = faultOf(one)
      return fault ? { ...fault, ...partOf(one) } : []
    }),
    unknownPaths: all.flatMap(({ last }) => last?.unknownPaths ?? []),
    unread: all.some(({ last }) => !last),
    unrendered: all.some(({ mirrored, last }) => mirrored && !last),
  }
}
