// The leader's work: turns changes in the cluster into reviews of the subjects that they concern.
import { adapterOf, releaseKeyOf } from '../adapters/registry.ts'
import { ApiError } from '../cluster/api-error.ts'
import { overlayOf, type StoredResource } from '../cluster/policy-store.ts'
import type { KubeObject } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'
import { Announcer } from './announcer.ts'
import { JobFailures } from './job-failures.ts'
import { backoffMs, WorkQueue } from './queue.ts'
import { Readmitter, type ReadmitterOptions } from './readmitter.ts'
import { ReportStore } from './report-store.ts'
import { ReviewCache, type PolicyChange } from './review-cache.ts'
import { reviewSubject } from './reviewer.ts'
import { StatusWriter } from './status-writer.ts'
import { releaseKeyOfOverlay, Statuses } from './status.ts'
import { refOfKey } from './subject.ts'
import { World, type Installation, type WorldOptions } from './world.ts'

export interface ControllerOptions
  extends
    Installation,
    Pick<WorldOptions, 'files' | 'bundledProfiles' | 'selector'>,
    Pick<ReadmitterOptions, 'rate' | 'onOutcome'> {
  jobLogs: boolean
  isLeader: () => boolean
}

const PARALLEL_REVIEWS = 4
const TICK_MS = 250
/** How often statuses follow a rollout that is under way. */
const PROGRESS_MS = 5000
/** How long statuses wait for a pause in the reviews. */
const OVERDUE_MS = 120_000

const noChange = (): PolicyChange => ({ names: new Set(), charts: new Set(), withdrawal: false })

/** Starts at once, and runs until `stop`. */
export class Controller {
  readonly #options: ControllerOptions
  readonly #ledger = new ReviewCache()
  readonly #world: World
  readonly #reports: ReportStore
  readonly #reviews: WorkQueue
  readonly #readmitter: Readmitter
  readonly #jobs: JobFailures | undefined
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

  constructor(options: ControllerOptions) {
    this.#options = options
    const isOpen = (): boolean => this.working
    const onState = (): void => {
      this.#wake()
    }
    const onChange = (key: string): void => {
      this.#reviews.add(key)
    }
    const onValues = (ref: ObjectRef): void => {
      this.#ledger.readersOf(ref).forEach(onChange)
    }
    const world = (this.#world = new World({
      ...options,
      onState,
      onValues,
      onOurs: this.#onOurs.bind(this),
      onSurrounding: (ref, object) => {
        this.#onSurrounding(ref, object)
        onValues(ref)
      },
      onRelease: (ref) => {
        onChange(releaseKeyOf(ref))
        onValues(ref)
      },
    }))
    const onMove = (): void => {
      for (const [key, { reported }] of this.#ledger.entries) if (reported) onChange(key)
    }
    const announcer = new Announcer(options)
    const reports = (this.#reports = new ReportStore({ ...options, onChange, onMove, onState }))
    const readmitter = (this.#readmitter = new Readmitter({ ...options, world, isOpen, onChange }))
    const parts = { namespace: options.namespace, ledger: this.#ledger, world, readmitter, reports, announcer }
    this.#reviews = new WorkQueue({
      concurrency: PARALLEL_REVIEWS,
      isOpen,
      work: async (key) => {
        this.#staleSince ??= performance.now()
        const againInMs = await reviewSubject(key, parts).finally(() => (this.#staleSince ??= performance.now()))
        if (againInMs !== undefined) this.#reviews.add(key, againInMs)
      },
      onError: this.#onReviewError.bind(this),
    })
    this.#jobs = options.jobLogs ? new JobFailures({ ...options, announcer, isOpen }) : undefined
    this.#statusWriter = new StatusWriter(options)
    this.#ticker = setInterval(this.#tick.bind(this), TICK_MS)
  }

  /** False while it must not write: it has lost the Lease, or its policies may be out of date. */
  get working(): boolean {
    return !this.#stopped && this.#options.isLeader() && this.#world.current && this.#reports.started
  }

  get queueDepth(): number {
    return this.#reviews.depth + this.#readmitter.depth
  }

  get violatingReleases(): number {
    return [...this.#ledger.entries.values()].filter(({ violating }) => violating).length
  }

  get brokenPolicies(): number {
    return this.#world.store.policies.broken.length
  }

  /** Starts nothing more, and resolves once the work in hand is done: a pair is never left half written. */
  async stop(): Promise<void> {
    this.#stopped = true
    clearInterval(this.#ticker)
    await Promise.all([this.#reviews.stop(), this.#readmitter.stop(), this.#jobs?.stop(), this.#writingStatuses])
    this.#world.stop()
    this.#reports.stop()
  }

  #wake(): void {
    for (const queue of [this.#reviews, this.#readmitter, this.#jobs]) queue?.wake()
  }

  #onOurs({ kind, name }: ObjectRef, ...versions: (StoredResource | undefined)[]): void {
    this.#readmitter.expectLag()
    this.#staleSince ??= performance.now()
    if (kind !== 'ValuesOverlay') (this.#change ??= noChange()).names.add(`${kind}/${name}`)
    for (const version of versions) {
      const overlay = overlayOf(version)
      const key = overlay && releaseKeyOfOverlay(overlay)
      if (key !== undefined) this.#reviews.add(key)
      const parsed = version?.lastGood
      if (parsed?.ok && parsed.kind === 'ChartProfile') this.#change?.charts.add(parsed.resource.chart)
    }
  }

  #onSurrounding(ref: ObjectRef, object: KubeObject | undefined): void {
    const movable = object && (adapterOf(object)?.pulls?.(object).length ?? 0) > 0
    if (movable || this.#ledger.entries.has(refKey(ref))) this.#reviews.add(refKey(ref))
    this.#readmitter.expectLag()
  }

  #onReviewError(key: string, error: unknown, failures: number): void {
    const { log } = this.#options
    if (!(error instanceof ApiError)) log.error({ ...refOfKey(key), err: error }, 'review crashed')
    else log[failures === 1 ? 'warn' : 'debug']({ ...refOfKey(key), reason: error.message }, 'cannot review; retrying')
  }

  #tick(): void {
    if (!this.working) return
    if (this.#change || this.#nextExpiry <= Date.now()) this.#applyChange()
    this.#wake()
    if (!this.#synced && this.#reviews.depth === 0) {
      this.#synced = true
      this.#options.log.info({ subjects: this.#ledger.entries.size }, 'reviewed everything')
    }
    if (!this.#writingStatuses && this.#statusesAreDue()) {
      this.#writingStatuses = this.#writeStatuses().finally(() => (this.#writingStatuses = undefined))
    }
  }

  /** Changes that came together are looked at together, with one pass over the ledger. */
  #applyChange(): void {
    const { policies } = this.#world.store
    const now = Date.now()
    const anyBroken = policies.broken.length > 0
    const change = { ...(this.#change ?? noChange()), withdrawal: anyBroken !== this.#anyBroken }
    this.#change = undefined
    this.#anyBroken = anyBroken
    this.#nextExpiry = policies.nextExpiry(now) ?? Infinity
    this.#staleSince ??= performance.now()
    this.#readmitter.expectLag()
    const keys = this.#ledger.concernedBy(change, policies, (namespace) => this.#world.labelsOf(namespace), now)
    this.#options.log.info({ changed: [...change.names].slice(0, 10), concerned: keys.length }, 'policies changed')
    for (const key of keys) this.#reviews.add(key)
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
    const { store } = this.#world
    this.#staleSince = undefined
    const statuses = new Statuses(this.#ledger.entries, store.policies, Date.now())
    const complete = await this.#statusWriter.write(store.all(), statuses, () => this.working)
    // Capped, since one status that cannot be written holds up the others for this long.
    this.#statusFailures = complete ? 0 : Math.min(this.#statusFailures + 1, 6)
    if (!complete) this.#staleSince = performance.now()
  }
}
