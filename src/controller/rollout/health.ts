// How each release fares by its own controller's word. A change of status costs a few lookups, and no review.
import { ADAPTERS } from '../../adapters/list.ts'
import { adapterOf, releaseKeyOf } from '../../adapters/registry.ts'
import type { Health } from '../../adapters/status.ts'
import type { Installation } from '../../cluster/installation.ts'
import { watchIn, type Watch } from '../../cluster/watch.ts'
import { conditionOf, refOf, type KubeObject } from '../../kube/object.ts'
import { refKey, refOfKey, refTo, type ObjectRef } from '../../kube/reference.ts'
import { JOB } from '../../kube/resources.ts'
import { countAt, textAt, timeAt } from '../../values/fields.ts'

export interface Sighting extends Health {
  /** When a member's spec last changed, if that was seen while a rollout was followed. */
  writtenAt?: number
}

/** A Job's time has whole seconds and the API server's clock, and we may hear of a write after its Job was made. */
const CLOCK_SLACK_MS = 5000

export class ReleaseHealth {
  readonly #scope: Installation
  /** By the `refKey` of each release object. */
  readonly #objects = new Map<string, Partial<Health> & { generation: number }>()
  readonly #writtenAt = new Map<string, number>()
  readonly #jobs = new Map<string, Health>()
  #jobWatches: Watch[] | undefined
  #following = false

  constructor(scope: Installation) {
    this.#scope = scope
  }

  /** False while the Jobs are being listed. */
  get started(): boolean {
    return this.#jobWatches?.every(({ state }) => state !== 'starting') ?? true
  }

  /** `edited` is false for the first list, and for a write that changed only the status. */
  update(ref: ObjectRef, object: KubeObject | undefined, edited: boolean): void {
    const [key, releaseKey] = [refKey(ref), releaseKeyOf(ref)]
    const generation = countAt(object, 'metadata', 'generation') ?? 0
    if (this.#following && edited && generation !== this.#objects.get(key)?.generation) {
      this.#writtenAt.set(releaseKey, Date.now())
    }
    const health = object && key === releaseKey ? healthOf(object) : undefined
    if (object) this.#objects.set(key, { ...health, generation })
    else this.#objects.delete(key)
  }

  /** Jobs are watched, and writes timed, only while a rollout needs them. */
  follow(following: boolean): void {
    this.#following = following
    if (following) {
      if ([...this.#objects.values()].some(({ job }) => job)) this.#jobWatches ??= this.#watchJobs()
      return
    }
    for (const watch of this.#jobWatches ?? []) watch.stop()
    this.#jobWatches = undefined
    this.#jobs.clear()
    this.#writtenAt.clear()
  }

  /** Of a release as it was reviewed, at that generation of its principal object. */
  of(key: string, generation: number): Sighting {
    const writtenAt = this.#writtenAt.get(key)
    const seen = this.#objects.get(key)
    // Without its base object, nothing is installed.
    if (!seen?.state) return { state: 'suspended' }
    if (seen.generation < generation) return { state: 'pending', writtenAt }
    if (seen.job === undefined) return { state: seen.state, since: seen.since, writtenAt }
    const job = this.#jobs.get(refKey(refTo(JOB, refOfKey(key).namespace, seen.job)))
    return { ...sinceWrite(job, writtenAt), writtenAt }
  }

  #watchJobs(): Watch[] {
    const { client, log, namespaces } = this.#scope
    const onObject = (job: KubeObject): unknown => this.#jobs.set(refKey(refOf(job)), healthOfJob(job))
    const onDelete = (ref: ObjectRef): unknown => this.#jobs.delete(refKey(ref))
    return ADAPTERS.flatMap(({ jobs }) =>
      jobs ? watchIn(namespaces, { client, log, resource: JOB, labelSelector: jobs.podLabel, onObject, onDelete }) : [],
    )
  }
}

function healthOf(object: KubeObject): Health {
  return adapterOf(object)?.health?.(object) ?? { state: 'healthy' }
}

/** A Job that was made before a write ran Helm with the earlier values. */
export function sinceWrite(job: Health | undefined, writtenAt = 0): Health {
  return job && Date.parse(job.since ?? '') >= writtenAt - CLOCK_SLACK_MS ? job : { state: 'pending' }
}

/** A Job that is being replaced is deleted first. `since` is when it was made. */
export function healthOfJob(job: KubeObject): Health {
  if (textAt(job, 'metadata', 'deletionTimestamp') !== undefined) return { state: 'pending' }
  const holds = (type: string): boolean => textAt(conditionOf(job, type), 'status') === 'True'
  const succeeded = holds('Complete') || Boolean(countAt(job, 'status', 'succeeded'))
  const state = succeeded ? 'healthy' : holds('Failed') ? 'failing' : 'pending'
  return { state, since: timeAt(job, 'metadata', 'creationTimestamp') }
}
