// Sends the empty patches that make the webhook bring stored objects up to date, one subject at a time.
import { clip, oneLine } from '../base/text.ts'
import { ApiError } from '../cluster/api-error.ts'
import { ClusterCache } from '../cluster/cache.ts'
import type { Installation } from '../cluster/installation.ts'
import { readableResourceOf } from '../cluster/read-live.ts'
import { mutate, recordText } from '../engine/index.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { refOfKey } from '../kube/reference.ts'
import { isEqual } from '../values/value.ts'
import { planReadmission, type Obstacle, type ReadmissionPlan } from './plan.ts'
import { backoffMs, WorkQueue } from './queue.ts'
import { principalOf, reviewAfresh } from './subject.ts'
import { Throttle } from './throttle.ts'

export const OUTCOMES = ['updated', 'unexpected', 'refused', 'error'] as const
export type ReadmissionResult = (typeof OUTCOMES)[number]

export interface ReadmitterOptions extends Installation {
  cache: ClusterCache
  /** Subjects a second. */
  rate: number
  isOpen: () => boolean
  /** The subject needs another review. */
  onChange: (key: string) => void
  onOutcome: (outcome: ReadmissionResult) => void
}

interface Progress {
  goal: string
  /** Attempts at this goal that failed. */
  failures: number
  /** Writes since the subject was last found up to date. */
  writes: number
  obstacle?: Obstacle
}

/** Lets the webhook's watches catch up, and objects that are applied together cause one Helm upgrade. */
const SETTLE_MS = 1000
const RECHECK_MS = 10_000
/** The first failures are taken for a webhook that lags or restarts, and are not reported. */
const QUIET_FAILURES = 3

const UNEXPECTED: Obstacle = {
  reason: 'ReadmissionFailed',
  message:
    'An empty patch does not store what the policies ask for. The webhook may be down, skip this object or ' +
    'have other policies, or the API server may drop a field. It is retried.',
}

export class Readmitter {
  readonly #options: ReadmitterOptions
  readonly #queue: WorkQueue
  readonly #throttle: Throttle
  readonly #progress = new Map<string, Progress>()
  readonly #stopping = new AbortController()
  /** Since when the webhook may have seen other things than we do. Absent once it has agreed with us. */
  #mayLagSince: number | undefined = performance.now()

  constructor(options: ReadmitterOptions) {
    const { log, rate, isOpen } = options
    this.#options = options
    this.#throttle = new Throttle(rate)
    this.#queue = new WorkQueue({
      concurrency: 1,
      isOpen,
      work: (key) => this.#attempt(key),
      onError: (key, error) => {
        log.error({ ...refOfKey(key), err: error }, 're-admission crashed')
      },
    })
  }

  get depth(): number {
    return this.#queue.depth
  }

  get busy(): boolean {
    return this.#progress.size > 0
  }

  schedule(key: string, goal: string): void {
    const known = this.#progress.get(key)
    const progress = known?.goal === goal ? known : { writes: 0, ...known, goal, failures: 0 }
    this.#progress.set(key, progress)
    this.#queue.add(key, Math.max(SETTLE_MS, backoffMs(progress.failures + progress.writes)))
  }

  cancel(key: string): void {
    this.#progress.delete(key)
    this.#queue.remove(key)
  }

  obstacleOf(key: string): Obstacle | undefined {
    return this.#progress.get(key)?.obstacle
  }

  /** Something changed that the webhook learns of through a watch of its own. Dry runs come first until it has. */
  expectLag(): void {
    this.#mayLagSince = performance.now()
  }

  wake(): void {
    this.#queue.wake()
  }

  stop(): Promise<void> {
    this.#stopping.abort()
    return this.#queue.stop()
  }

  async #attempt(key: string): Promise<void> {
    const { namespace, isOpen, onChange } = this.#options
    await this.#throttle.free(this.#stopping.signal)
    const progress = this.#progress.get(key)
    if (!progress || this.#stopping.signal.aborted) return
    try {
      const { result: plan } = await reviewAfresh(key, this.#options, (context) => {
        const principal = principalOf(key, context.objects)
        return principal && planReadmission(principal, context, namespace)
      })
      if (!isOpen() || !plan || plan.obstacle || plan.changes.length === 0) onChange(key)
      else if (await this.#carryOut(key, plan, progress)) this.#succeed(key, progress)
      else this.#fail(key, progress, 'unexpected', UNEXPECTED)
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      const refused = [400, 403, 422].includes(error.status)
      const passing = [0, 404, 409, 429].includes(error.status)
      const reason = refused ? 'ReadmissionRefused' : 'ReadmissionFailed'
      const message = `The API server did not take the update: ${clip(oneLine(error.message))}`
      this.#fail(key, progress, refused ? 'refused' : 'error', passing ? undefined : { reason, message })
    }
  }

  /** True when every object is now stored as it should be. */
  async #carryOut(key: string, { changes }: ReadmissionPlan, progress: Progress): Promise<boolean> {
    const [first] = changes
    const mayLagSince = this.#mayLagSince
    const started = performance.now()
    if (first && (mayLagSince !== undefined || progress.failures > 0)) {
      const trial = await this.#touch(first.before, true)
      // The webhook has the last word. Once it cannot be lagging, what it has to write is stored, expected or not.
      const prevails = progress.failures >= QUIET_FAILURES && recordText(trial) !== recordText(first.before)
      if (!prevails && !(await this.#isSettled(key, trial))) return false
    }
    this.#throttle.spend()
    progress.writes++
    // Nothing comes between the writes of a pair, so that one Helm job runs.
    const stored: KubeObject[] = []
    for (const { before } of changes) stored.push(await this.#touch(before, false))
    for (const [index, object] of stored.entries()) {
      const expected = changes[index]?.after
      const asExpected = expected && isEqual(object.spec, expected.spec) && recordText(object) === recordText(expected)
      if (!asExpected && !(await this.#isSettled(key, object))) return false
    }
    if (mayLagSince === this.#mayLagSince && started - (mayLagSince ?? 0) >= SETTLE_MS) this.#mayLagSince = undefined
    return true
  }

  #touch(object: KubeObject, dryRun: boolean): Promise<KubeObject> {
    const ref = refOf(object)
    const resource = readableResourceOf(ref)
    if (!resource) throw new Error(`${object.kind} is neither a release nor a chart source`)
    return this.#options.client.patch(resource, ref.namespace, ref.name, {}, { dryRun })
  }

  /** Other webhooks and a CRD's defaults may add to an object. What counts is that we have nothing left to write. */
  async #isSettled(key: string, object: KubeObject): Promise<boolean> {
    const { result } = await reviewAfresh(key, this.#options, (context) => mutate({ object }, context))
    return isEqual(result.object, object)
  }

  #succeed(key: string, progress: Progress): void {
    const { log, onOutcome } = this.#options
    progress.failures = 0
    progress.obstacle = undefined
    log.info(refOfKey(key), 're-admitted')
    onOutcome('updated')
    // The write comes back through a watch, and the review that follows cancels this.
    if (this.#progress.has(key)) this.#queue.add(key, Math.max(RECHECK_MS, backoffMs(progress.writes)))
  }

  #fail(key: string, progress: Progress, outcome: ReadmissionResult, obstacle: Obstacle | undefined): void {
    const { log, onOutcome, onChange } = this.#options
    this.expectLag()
    onOutcome(outcome)
    this.#queue.add(key, backoffMs(++progress.failures))
    if (!obstacle || progress.failures <= QUIET_FAILURES || obstacle.reason === progress.obstacle?.reason) return
    // The server's message may quote values, so it goes to the team and not to the log.
    log.warn({ ...refOfKey(key), outcome }, 'cannot re-admit; backing off')
    progress.obstacle = obstacle
    onChange(key)
  }
}
