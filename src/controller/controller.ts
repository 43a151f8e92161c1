// The leader's work: turns changes in the cluster into reviews of the subjects that they concern.
import { adapterOf, releaseKeyOf } from '../adapters/registry.ts'
import { isSwitchedOn } from '../adapters/switches.ts'
import { ApiError } from '../cluster/api-error.ts'
import { ClusterCache, type ClusterCacheOptions } from '../cluster/cache.ts'
import type { Installation } from '../cluster/installation.ts'
import type { KubeObject } from '../kube/object.ts'
import { refKey, refOfKey, type ObjectRef } from '../kube/reference.ts'
import { overlayOf, type StoredResource } from '../policy/policy-store.ts'
import { hasRollout } from '../policy/rollout.ts'
import { Announcer } from './announcer.ts'
import { ChartTracker, type ChartTrackerOptions } from './charts/tracker.ts'
import { isViolating } from './compliance.ts'
import { DeployedRecords } from './deployed-records.ts'
import { JobFailures } from './job-failures.ts'
import { backoffMs, WorkQueue } from './queue.ts'
import { Readmitter, type ReadmitterOptions } from './readmitter.ts'
import { reconcile } from './reconcile.ts'
import { ReportStore } from './report-store.ts'
import { ReviewCache, type CachedReview, type PolicyChange } from './review-cache.ts'
import { ReleaseHealth } from './rollout/health.ts'
import { needsFollowing, withdrawalDoubt, type Survey } from './rollout/situation.ts'
import { StatusWriter } from './status-writer.ts'
import { releaseKeyOfOverlay, Statuses } from './status.ts'
import { digestOfRelease } from './subject.ts'

export interface ControllerOptions
  extends
    Installation,
    Pick<ClusterCacheOptions, 'files' | 'bundledProfiles' | 'selector'>,
    Pick<ReadmitterOptions, 'rate' | 'onOutcome'>,
    Pick<ChartTrackerOptions, 'charts' | 'onLearning'> {
  jobLogs: boolean
  /** Also judge the record that Helm has deployed. */
  releaseRecords?: boolean
  reportPasses?: boolean
  isLeader: () => boolean
}

const PARALLEL_REVIEWS = 4
/** A page of metadata can be large too: `kubectl apply` copies an object into its annotation. */
const PAGE_SIZE = 50
/** Helm supersedes one record just before it marks the next as deployed. */
const RECORD_SETTLE_MS = 1000
const TICK_MS = 250
const COLLECT_MS = 2000
/** How often statuses follow a rollout that is under way. */
const PROGRESS_MS = 5000
/** How long statuses wait for a pause in the reviews. */
const OVERDUE_MS = 120_000

/** How often a rollout looks at the time and at its releases' health. */
const FOLLOW_MS = 1000

const noChange = (): PolicyChange => ({ names: new Set(), charts: new Set(), withdrawal: false })

/** Starts at once, and runs until `stop`. */
export class Controller {
  readonly #options: ControllerOptions
  readonly #reviewed = new ReviewCache()
  readonly #releaseDigests = new Map<string, string>()
  readonly #cache: ClusterCache
  readonly #reports: ReportStore
  readonly #reviews: WorkQueue
  readonly #readmitter: Readmitter
  readonly #tracker: ChartTracker
  /** The subjects whose first review failed, so that we cannot tell which profiles they use. */
  readonly #unreviewed = new Set<string>()
  readonly #jobs: JobFailures | undefined
  readonly #records: DeployedRecords | undefined
  readonly #health: ReleaseHealth
  readonly #statusWriter: StatusWriter
  readonly #ticker: NodeJS.Timeout
  #change: PolicyChange | undefined = noChange()
  #nextExpiry = Infinity
  #anyBroken = false
  #synced = false
  #stopped = false
  /** Since when a status may be out of date. */
  #staleSince: number | undefined
  #statusFailures = 0
  #writingStatuses: Promise<void> | undefined
  #collecting: Promise<void> | undefined
  #collectAt = 0
  #followAt = 0

  constructor(options: ControllerOptions) {
    this.#options = options
    this.#health = new ReleaseHealth(options)
    const isOpen = (): boolean => this.working
    const onState = (): void => {
      this.#wake()
    }
    const onChange = (key: string): void => {
      this.#reviews.add(key)
    }
    const cache = (this.#cache = new ClusterCache({
      ...options,
      pageSize: PAGE_SIZE,
      onReady: onState,
      onPolicy: this.#onPolicy.bind(this),
      onCached: this.#onCached.bind(this),
      onRelease: this.#onRelease.bind(this),
    }))
    cache.watchValues(options.namespace, this.#enqueueReaders.bind(this))
    const onMove = (): void => {
      for (const [key, { reported }] of this.#reviewed.entries) if (reported) onChange(key)
    }
    const announcer = new Announcer(options)
    const reports = (this.#reports = new ReportStore({ ...options, onChange, onMove, onState }))
    const readmitter = (this.#readmitter = new Readmitter({ ...options, cache, isOpen, onChange }))
    const tracker = (this.#tracker = new ChartTracker({ ...options, cache, isOpen, onChange }))
    const records = (this.#records = options.releaseRecords
      ? new DeployedRecords({ ...options, pageSize: PAGE_SIZE, onState, onChange: this.#onRecord.bind(this) })
      : undefined)
    const parts = { ...options, reviewed: this.#reviewed, cache, readmitter, reports, announcer, tracker, records }
    this.#reviews = new WorkQueue({
      concurrency: PARALLEL_REVIEWS,
      isOpen,
      work: async (key) => {
        this.#staleSince ??= performance.now()
        const againInMs = await reconcile(key, parts).finally(() => (this.#staleSince ??= performance.now()))
        this.#unreviewed.delete(key)
        if (againInMs !== undefined) this.#reviews.add(key, againInMs)
      },
      onError: this.#onReviewError.bind(this),
    })
    this.#jobs = options.jobLogs ? new JobFailures({ ...options, announcer, isOpen }) : undefined
    this.#statusWriter = new StatusWriter(options, announcer)
    this.#ticker = setInterval(this.#tick.bind(this), TICK_MS)
  }

  /** False while it must not write: it has lost the Lease, or its policies may be out of date. */
  get working(): boolean {
    const started = this.#reports.started && (this.#records?.started ?? true)
    return !this.#stopped && this.#options.isLeader() && this.#cache.ready && started
  }

  get queueDepth(): number {
    return this.#reviews.depth + this.#readmitter.depth
  }

  get chartQueueDepth(): number {
    return this.#tracker.depth
  }

  get releasesWithChartFaults(): number {
    return this.#tracker.failingReleases
  }

  get violatingReleases(): number {
    return [...this.#reviewed.entries.values()].filter(isViolating).length
  }

  /** By the key of each subject. */
  get reviews(): ReadonlyMap<string, CachedReview> {
    return this.#reviewed.entries
  }

  get brokenPolicies(): number {
    return this.#cache.policies.broken.length
  }

  /** The policies and mirrors that have `rollout`, with their statuses. */
  get rollouts(): KubeObject[] {
    return Array.from(this.#cache.store.all(), ({ object }) => object).filter(hasRollout)
  }

  /** Starts nothing more, and resolves once the work in hand is done: a pair is never left half written. */
  async stop(): Promise<void> {
    this.#stopped = true
    clearInterval(this.#ticker)
    await Promise.all([
      this.#reviews.stop(),
      this.#readmitter.stop(),
      this.#jobs?.stop(),
      this.#tracker.stop(),
      this.#writingStatuses,
      this.#collecting,
    ])
    this.#cache.stop()
    this.#health.follow(false)
    this.#reports.stop()
    this.#records?.stop()
  }

  #wake(): void {
    for (const queue of [this.#reviews, this.#readmitter, this.#jobs, this.#tracker]) queue?.wake()
  }

  #onPolicy({ kind, name }: ObjectRef, ...versions: (StoredResource | undefined)[]): void {
    this.#readmitter.expectLag()
    this.#staleSince ??= performance.now()
    if (kind !== 'ValuesOverlay') (this.#change ??= noChange()).names.add(`${kind}/${name}`)
    for (const version of versions) {
      const overlay = overlayOf(version)
      const key = overlay && releaseKeyOfOverlay(overlay)
      if (key !== undefined && isSwitchedOn(refOfKey(key), this.#options.adapters)) this.#reviews.add(key)
      const parsed = version?.lastGood
      if (parsed?.ok && parsed.kind === 'ChartProfile') this.#change?.charts.add(parsed.resource.chart)
    }
  }

  #onCached(ref: ObjectRef, object?: KubeObject): void {
    const movable = object && (adapterOf(object)?.pulls?.(object).length ?? 0) > 0
    if (movable || this.#reviewed.entries.has(refKey(ref))) this.#reviews.add(refKey(ref))
    this.#readmitter.expectLag()
    this.#enqueueReaders(ref)
  }

  #onRelease(ref: ObjectRef, object?: KubeObject): void {
    const digest = object && digestOfRelease(object)
    const edited = digest === undefined || this.#releaseDigests.get(refKey(ref)) !== digest
    this.#health.update(ref, object, edited && this.#synced)
    if (!edited) return
    if (digest === undefined) this.#releaseDigests.delete(refKey(ref))
    else this.#releaseDigests.set(refKey(ref), digest)
    this.#reviews.add(releaseKeyOf(ref))
    this.#enqueueReaders(ref)
  }

  #onRecord(storage: ObjectRef): void {
    for (const owner of this.#cache.dependents(storage)) this.#reviews.add(releaseKeyOf(owner), RECORD_SETTLE_MS)
  }

  #enqueueReaders(ref: ObjectRef): void {
    for (const key of this.#reviewed.readers.get(refKey(ref))) this.#reviews.add(key)
  }

  #onReviewError(key: string, error: unknown, failures: number): void {
    const { log } = this.#options
    if (!this.#reviewed.entries.has(key)) this.#unreviewed.add(key)
    if (!(error instanceof ApiError)) log.error({ ...refOfKey(key), err: error }, 'review crashed')
    else log[failures === 1 ? 'warn' : 'debug']({ ...refOfKey(key), reason: error.message }, 'cannot review; retrying')
  }

  #tick(): void {
    if (!this.working) return
    if (this.#change || this.#nextExpiry <= Date.now()) this.#applyChange()
    this.#wake()
    if (!this.#synced && this.#reviews.depth === 0) {
      this.#synced = true
      this.#options.log.info({ subjects: this.#reviewed.entries.size }, 'reviewed everything')
    }
    if (this.#followAt <= performance.now()) this.#followRollouts()
    if (!this.#writingStatuses && this.#statusesAreDue()) {
      this.#writingStatuses = this.#writeStatuses().finally(() => (this.#writingStatuses = undefined))
    }
    if (!this.#collecting && this.#collectAt <= performance.now() && this.#knowsEveryRelease()) {
      this.#collectAt = performance.now() + COLLECT_MS
      this.#collecting = this.#tracker.collectGarbage().finally(() => (this.#collecting = undefined))
    }
  }

  #followRollouts(): void {
    const underWay = this.rollouts.some(needsFollowing)
    this.#followAt = performance.now() + FOLLOW_MS
    this.#health.follow(underWay)
    if (underWay) this.#staleSince ??= performance.now()
  }

  #survey(): Survey {
    const isWhole = this.#unreviewed.size === 0 && this.#cache.seesReleases
    return {
      entries: this.#reviewed.entries,
      health: this.#health,
      labelsOf: (namespace) => this.#cache.labelsOf(namespace),
      doubt:
        isWhole && this.#health.started ? withdrawalDoubt(this.#cache.store) : 'Some releases have not been read yet.',
    }
  }

  /** In doubt no profile is deleted. A mirror that does not compile may be one that has `learn`. */
  #knowsEveryRelease(): boolean {
    return this.#reviews.depth === 0 && this.#unreviewed.size === 0 && this.#cache.seesReleases && !this.#anyBroken
  }

  /** Changes that came together are looked at together, with one pass over the reviewed subjects. */
  #applyChange(): void {
    const { policies } = this.#cache
    const now = Date.now()
    const anyBroken = policies.broken.length > 0
    const change = { ...(this.#change ?? noChange()), withdrawal: anyBroken !== this.#anyBroken }
    this.#change = undefined
    this.#anyBroken = anyBroken
    this.#nextExpiry = policies.nextExpiry(now) ?? Infinity
    this.#staleSince ??= performance.now()
    this.#readmitter.expectLag()
    const keys = this.#reviewed.concernedBy(change, policies, (namespace) => this.#cache.labelsOf(namespace), now)
    this.#options.log.info({ changed: [...change.names].slice(0, 10), concerned: keys.length }, 'policies changed')
    for (const key of keys) {
      const entry = this.#reviewed.entries.get(key)
      if (entry) entry.stale = true
      this.#reviews.add(key)
    }
    this.#followAt = 0
  }

  /** Counts are published only when the reviews behind them are done, so that they do not flicker. */
  #statusesAreDue(): boolean {
    if (!this.#synced || this.#staleSince === undefined) return false
    const waitedMs = performance.now() - this.#staleSince
    if (this.#statusFailures > 0 && waitedMs < backoffMs(this.#statusFailures)) return false
    if (this.#reviews.depth > 0) return waitedMs > OVERDUE_MS
    return !this.#readmitter.busy || waitedMs > PROGRESS_MS
  }

  async #writeStatuses(): Promise<void> {
    const { store } = this.#cache
    this.#staleSince = undefined
    const statuses = new Statuses(this.#reviewed.entries, store.policies, Date.now())
    const complete = await this.#statusWriter.write(store.all(), statuses, this.#survey(), () => this.working)
    // Capped, since one status that cannot be written holds up the others for this long.
    this.#statusFailures = complete ? 0 : Math.min(this.#statusFailures + 1, 6)
    if (!complete) this.#staleSince = performance.now()
  }
}
