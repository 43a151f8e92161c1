// How the Job that runs Helm is doing, for a controller that uses one.
import type { Claim, Owner, Revision, Status } from '../adapters/status.ts'
import { conditionOf, namespaceOf, type KubeObject } from '../kube/object.ts'
import { EVENT, JOB, POD } from '../kube/resources.ts'
import { countAt, listAt, textAt, timeAt } from '../values/fields.ts'
import type { Reader } from '../cluster/reader.ts'

const FAILURE_EVENT = 'HelmJobFailed'

/** Undefined when the Job has nothing to add to Helm's own record. */
export async function jobStatus(claim: Claim, last: Revision | undefined, reader: Reader): Promise<Status | undefined> {
  const { owner, job: at } = claim
  if (!owner || !at) return undefined
  const job = at === 'unseen' ? undefined : await reader.find(JOB, at.namespace, at.name)
  const holds = (type: string): boolean => job !== undefined && textAt(conditionOf(job, type), 'status') === 'True'
  if (holds('Complete') || countAt(job, 'status', 'succeeded')) return undefined

  // A project's members cannot see the Job, but they can see the Event that our controller leaves on their object.
  const reported = await reportedFailure(owner, job ? timeAt(job, 'metadata', 'creationTimestamp') : last?.time, reader)
  if (reported !== undefined) return { state: 'failed', reason: reported }
  if (!job) return undefined

  const name = `Job ${namespaceOf(job)}/${job.metadata.name}`
  if (!holds('Failed') && !countAt(job, 'status', 'failed') && !(await isCrashing(job, reader))) {
    return { state: 'pending', reason: `${name} has not finished.`, safe: true }
  }
  const helmsReason = last?.status === 'failed' ? last.description : undefined
  const reason = helmsReason ?? `${name} failed: ${textAt(conditionOf(job, 'Failed'), 'message') ?? 'see its log.'}`
  return { state: 'failed', reason, safe: true }
}

async function reportedFailure(owner: Owner, since: string | undefined, reader: Reader): Promise<string | undefined> {
  const fieldSelector = `reason=${FAILURE_EVENT},involvedObject.kind=${owner.kind},involvedObject.name=${owner.name}`
  let newest: { time: string; message?: string } = { time: since ?? '' }
  await reader.each(EVENT, { namespace: owner.namespace, fieldSelector }, (event) => {
    const time = timeAt(event, 'lastTimestamp') ?? timeAt(event, 'metadata', 'creationTimestamp') ?? ''
    if (time >= newest.time) newest = { time, message: textAt(event, 'message') }
  })
  return newest.message
}

/** The Job restarts its container in place, so its own count of failures stays at 0. */
async function isCrashing(job: KubeObject, reader: Reader): Promise<boolean> {
  const labelSelector = `controller-uid=${textAt(job, 'metadata', 'uid') ?? ''}`
  const exitCodes: (number | undefined)[] = []
  await reader.each(POD, { namespace: namespaceOf(job), labelSelector }, (pod) => {
    for (const container of listAt(pod, 'status', 'containerStatuses')) {
      exitCodes.push(...['state', 'lastState'].map((state) => countAt(container, state, 'terminated', 'exitCode')))
    }
  })
  return exitCodes.some(Boolean)
}
