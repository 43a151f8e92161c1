// Tells a release's team why its Helm job failed. A job retries for hours before it fails, so its pods are watched.
import type { HelmJobs } from '../adapters/adapter.ts'
import { ADAPTERS } from '../adapters/list.ts'
import { adapterOf, membersOf, referencesOf, releasesOf } from '../adapters/registry.ts'
import { messageOf } from '../base/errors.ts'
import type { Installation } from '../cluster/installation.ts'
import { readLive } from '../cluster/read-live.ts'
import { watchIn, type Watch } from '../cluster/watch.ts'
import { foundObject, NO_OBJECTS, refOf, type KubeObject } from '../kube/object.ts'
import { refKey, refOfKey, refTo, type ObjectRef } from '../kube/reference.ts'
import { POD, type Resource } from '../kube/resources.ts'
import { listAt, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { Announcer } from './announcer.ts'
import { helmErrorIn } from './helm-error.ts'
import { WorkQueue } from './queue.ts'
import { digestOfNotice } from './report.ts'

const LOG_TAIL = { tailLines: 100, limitBytes: 1024 * 1024 }
const MAX_EVENTS_PER_POD = 20

export interface JobFailuresOptions extends Installation {
  announcer: Announcer
  isOpen: () => boolean
}

interface Failure {
  resource: Resource
  container: string
  chart: string
  /** Tells apart the container's runs. */
  run: number
  exitCode: number
  /** True when the container has been started again since. */
  previous: boolean
  mountsSecrets: boolean
}

/** Starts watching at once, until `stop`. */
export class JobFailures {
  readonly #options: JobFailuresOptions
  readonly #queue: WorkQueue
  readonly #watches: Watch[]
  readonly #pods = new Map<string, { failure: Failure; announced: Set<string> }>()

  constructor(options: JobFailuresOptions) {
    const { client, log, namespaces, isOpen } = options
    this.#options = options
    this.#queue = new WorkQueue({
      concurrency: 1,
      isOpen,
      work: (key) => this.#report(key),
      onError: (key, error, failures) => {
        if (failures === 1) log.warn({ ...refOfKey(key), reason: messageOf(error) }, 'cannot report a failed Helm job')
      },
    })
    this.#watches = ADAPTERS.flatMap(({ resources, jobs }) => {
      if (!jobs) return []
      const onObject = (pod: KubeObject): void => {
        this.#onPod(pod, failureOf(pod, resources[0], jobs))
      }
      const onDelete = (ref: ObjectRef): boolean => this.#pods.delete(refKey(ref))
      return watchIn(namespaces, { client, log, resource: POD, labelSelector: jobs.podLabel, onObject, onDelete })
    })
  }

  wake(): void {
    this.#queue.wake()
  }

  stop(): Promise<void> {
    for (const watch of this.#watches) watch.stop()
    return this.#queue.stop()
  }

  #onPod(pod: KubeObject, failure: Failure | undefined): void {
    const key = refKey(refOf(pod))
    const known = this.#pods.get(key)
    if (!failure) {
      if (textAt(pod, 'status', 'phase') === 'Succeeded') this.#pods.delete(key)
      return
    }
    this.#pods.set(key, { failure, announced: known?.announced ?? new Set() })
    if (known?.failure.run !== failure.run) this.#queue.add(key)
  }

  async #report(key: string): Promise<void> {
    const { client, announcer } = this.#options
    const { namespace, name: pod } = refOfKey(key)
    const known = this.#pods.get(key)
    if (!known || known.announced.size >= MAX_EVENTS_PER_POD) return
    const { resource, container, chart: name, exitCode, previous, mountsSecrets } = known.failure
    const lookups = membersOf(refTo(resource, namespace, name)).map(async (ref) => readLive(client, ref))
    const members = (await Promise.all(lookups)).map(foundObject)
    const [chart] = members
    if (!chart) return
    const usesSecrets = mountsSecrets || members.some((one) => one && referencesOf(one).length > 0)
    const log = await client.logs(namespace, pod, { container, previous, ...LOG_TAIL })
    const cause = helmErrorIn(log, usesSecrets) ?? `Exit status ${exitCode}, with no error from Helm.`
    const notice = { reason: 'HelmJobFailed', message: `The Helm job failed in pod ${namespace}/${pod}. ${cause}` }

    const parentRef = adapterOf(chart)?.claims(chart, releasesOf(chart, NO_OBJECTS))[0]?.parent
    const parent = parentRef && foundObject(await readLive(client, parentRef))
    for (const object of parent ? [chart, parent] : [chart]) {
      // A pod that fails again in the same way is the same failure.
      const digest = digestOfNotice(object.metadata.uid, notice)
      if (known.announced.has(digest) || (await announcer.earlier()).has(digest)) continue
      if (!(await announcer.announce(object, notice))) throw new Error('the Event could not be written')
      known.announced.add(digest)
    }
  }
}

function failureOf(pod: KubeObject, resource: Resource, jobs: HelmJobs): Failure | undefined {
  const { podLabel, container } = jobs
  const chart = textAt(pod, 'metadata', 'labels', podLabel)
  const isJobs = listAt(pod, 'metadata', 'ownerReferences').some((owner) => textAt(owner, 'kind') === 'Job')
  const status = listAt(pod, 'status', 'containerStatuses').find((one) => textAt(one, 'name') === container)
  const previous = getAt(status, ['state', 'terminated']) === undefined
  const exitCode = getAt(status, [previous ? 'lastState' : 'state', 'terminated', 'exitCode'])
  if (chart === undefined || !isJobs || typeof exitCode !== 'number' || exitCode === 0) return undefined
  const restarts = Number(getAt(status, ['restartCount']))
  const run = getAt(status, ['state', 'running']) === undefined ? restarts : restarts - 1
  // The release may have dropped a Secret since this pod was made.
  return { resource, container, chart, run, exitCode, previous, mountsSecrets: jobs.mountsSecrets(pod, chart) }
}
