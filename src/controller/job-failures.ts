// Tells a HelmChart's team why its Helm job failed. A job retries for hours before it fails, so its pods are watched.
import { projectRefOf } from '../adapters/rancher/releases.ts'
import { referencesOf } from '../adapters/registry.ts'
import { HELM_CHART, HELM_CHART_CONFIG } from '../adapters/resources.ts'
import { messageOf } from '../base/errors.ts'
import { readLive } from '../cluster/cluster-source.ts'
import { watchIn, type Watch } from '../cluster/watch.ts'
import { foundObject, refOf, type KubeObject } from '../kube/object.ts'
import { refKey } from '../kube/reference.ts'
import { POD } from '../kube/resources.ts'
import { listAt, textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { Announcer } from './announcer.ts'
import { helmErrorIn } from './helm-error.ts'
import { WorkQueue } from './queue.ts'
import { digestOfNotice } from './report.ts'
import { refOfKey } from './subject.ts'
import type { Installation } from './world.ts'

export const CHART_LABEL = 'helmcharts.helm.cattle.io/chart'
const CONTAINER = 'helm'
const LOG_TAIL = { tailLines: 100, limitBytes: 1024 * 1024 }
const MAX_EVENTS_PER_POD = 20

export interface JobFailuresOptions extends Installation {
  announcer: Announcer
  isOpen: () => boolean
}

interface Failure {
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
    this.#watches = watchIn(namespaces, {
      client,
      log,
      resource: POD,
      labelSelector: CHART_LABEL,
      onObject: this.#onPod.bind(this),
      onDelete: (ref) => this.#pods.delete(refKey(ref)),
    })
  }

  wake(): void {
    this.#queue.wake()
  }

  stop(): Promise<void> {
    for (const watch of this.#watches) watch.stop()
    return this.#queue.stop()
  }

  #onPod(pod: KubeObject): void {
    const key = refKey(refOf(pod))
    const failure = failureOf(pod)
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
    const { chart: name, exitCode, previous, mountsSecrets } = known.failure
    const chart = await client.find(HELM_CHART, namespace, name)
    if (!chart) return
    const config = await client.find(HELM_CHART_CONFIG, namespace, name)
    const usesSecrets = mountsSecrets || [chart, config].some((one) => one && referencesOf(one).length > 0)
    const log = await client.logs(namespace, pod, { container: CONTAINER, previous, ...LOG_TAIL })
    const cause = helmErrorIn(log, usesSecrets) ?? `Exit status ${exitCode}, with no error from Helm.`
    const notice = { reason: 'HelmJobFailed', message: `The Helm job failed in pod ${namespace}/${pod}. ${cause}` }

    const projectRef = projectRefOf(chart)
    const project = projectRef && foundObject(await readLive(client, projectRef))
    for (const object of project ? [chart, project] : [chart]) {
      // A pod that fails again in the same way is the same failure.
      const digest = digestOfNotice(object.metadata.uid, notice)
      if (known.announced.has(digest) || (await announcer.earlier()).has(digest)) continue
      if (!(await announcer.announce(object, notice))) throw new Error('the Event could not be written')
      known.announced.add(digest)
    }
  }
}

function failureOf(pod: KubeObject): Failure | undefined {
  const chart = textAt(pod, 'metadata', 'labels', CHART_LABEL)
  const isJobs = listAt(pod, 'metadata', 'ownerReferences').some((owner) => textAt(owner, 'kind') === 'Job')
  const status = listAt(pod, 'status', 'containerStatuses').find((one) => textAt(one, 'name') === CONTAINER)
  const previous = getAt(status, ['state', 'terminated']) === undefined
  const exitCode = getAt(status, [previous ? 'lastState' : 'state', 'terminated', 'exitCode'])
  if (chart === undefined || !isJobs || typeof exitCode !== 'number' || exitCode === 0) return undefined
  const restarts = Number(getAt(status, ['restartCount']))
  const run = getAt(status, ['state', 'running']) === undefined ? restarts : restarts - 1
  // The HelmChart may have dropped a Secret since this pod was made.
  const mountsSecrets = listAt(pod, 'spec', 'volumes')
    .filter((volume) => textAt(volume, 'name') === 'values')
    .flatMap((volume) => listAt(volume, 'projected', 'sources'))
    .some((source) => ![undefined, `chart-values-${chart}`].includes(textAt(source, 'secret', 'name')))
  return { chart, run, exitCode, previous, mountsSecrets }
}
